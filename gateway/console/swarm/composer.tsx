import type { InputOf, OperationName } from "@shoal/contracts/registry";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { submit } from "../data/api.ts";
import { useMay } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { submitting } from "../ui/actions.tsx";
import { Trouble } from "../ui/states.tsx";

interface ComposerProps<Name extends OperationName> {
  label: string;
  verb: string;
  operation: Name;
  inputOf(text: string): InputOf<Name>;
}

/** A box for a message or a comment. Enter sends it, and Shift+Enter starts a new line. */
export function Composer<Name extends OperationName>({
  label,
  verb,
  operation,
  inputOf,
}: ComposerProps<Name>): VNode | null {
  const box = useRef<HTMLTextAreaElement>(null);
  const { busy, problem, run } = useAction();
  if (!useMay()(operation)) return null;

  async function send(text = ""): Promise<void> {
    await submit(operation, inputOf(text));
    // What was typed while the text was on its way stays.
    if (box.current?.value.startsWith(text)) box.current.value = box.current.value.slice(text.length);
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.current?.form?.requestSubmit();
  }

  return (
    <form class="composer" onSubmit={submitting(({ text }) => run(() => send(text)))}>
      <textarea
        ref={box}
        name="text"
        aria-label={label}
        placeholder={label}
        rows={2}
        required
        onKeyDown={sendOnEnter}
      />
      <button type="submit" class="primary" aria-disabled={busy}>
        {verb}
      </button>
      <Trouble problem={problem} />
    </form>
  );
}
