import type { OperationName } from "@shoal/contracts/registry";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Send, submit } from "../data/api.ts";
import { useMay } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { ModalButton } from "./modal.tsx";
import type { Parent } from "./parts.tsx";
import { ignoreSecondTap } from "./second-tap.ts";
import { Trouble } from "./states.tsx";
import { faultyFields } from "./wording.ts";

/** A form's text fields by name. One that was left blank is absent. */
export type Fields = Partial<Record<string, string>>;

interface ButtonProps<Name extends OperationName> {
  label: string;
  /** What `act` sends. The button is shown only to a token that may call it. */
  operation: Name;
  look?: "primary" | "danger" | "plain";
}

export function ActionButton<Name extends OperationName>({
  label,
  operation,
  look,
  act,
}: ButtonProps<Name> & { act(send: Send<Name>): Promise<unknown> }): VNode | null {
  const { busy, problem, run } = useAction();
  if (!useMay()(operation)) return null;
  return (
    <>
      <button
        type="button"
        class={look}
        aria-disabled={busy}
        onClick={(press) => {
          ignoreSecondTap(press);
          run(() => act((input) => submit(operation, input)));
        }}
      >
        {label}
      </button>
      <Trouble problem={problem} />
    </>
  );
}

interface DialogProps<Name extends OperationName> extends Parent, ButtonProps<Name> {
  title: string;
  /** The label of the button that acts. Default: that of the one that opens the dialog. */
  confirm?: string;
  /** `before` holds the fields as the dialog opened, so that an edit can send only what was changed. */
  act(send: Send<Name>, fields: Fields, form: FormData, before: Fields): Promise<unknown>;
}

/** A button that asks before it acts. Name a field after its argument, and a refusal points to it. */
export function DialogButton<Name extends OperationName>(props: DialogProps<Name>): VNode | null {
  const { label, look, title, operation } = props;
  if (!useMay()(operation)) return null;
  return (
    <ModalButton label={label} look={look} title={title}>
      {(close) => <DialogForm {...props} close={close} />}
    </ModalButton>
  );
}

function DialogForm<Name extends OperationName>({
  operation,
  label,
  confirm = label,
  look,
  act,
  children,
  close,
}: DialogProps<Name> & { close(): void }): VNode {
  const form = useRef<HTMLFormElement>(null);
  const before = useRef<Fields>({});
  const { busy, problem, run } = useAction();
  const controls = [...(form.current?.querySelectorAll<HTMLInputElement>(".field [name]") ?? [])];
  const labels = Object.fromEntries(controls.map((control) => [control.name, labelOf(control)]));
  useLayoutEffect(() => {
    before.current = fieldsOf(new FormData(form.current ?? undefined));
  }, []);
  useLayoutEffect(() => {
    if (problem) controls.find(({ name }) => faultyFields(problem).includes(name))?.focus();
  }, [problem]);

  function answer(fields: Fields, data: FormData): void {
    // A question that is still loading has not been read.
    if (form.current?.querySelector(".loading")) return;
    run(() => act((input) => submit(operation, input), fields, data, before.current).then(close));
  }

  return (
    <form ref={form} class="stack" onSubmit={submitting(answer)}>
      {children}
      <Trouble problem={problem} labels={labels} />
      <div class="row end">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button
          type="submit"
          class={look === "danger" ? "primary danger" : "primary"}
          aria-disabled={busy}
          onClick={ignoreSecondTap}
        >
          {confirm}
        </button>
      </div>
    </form>
  );
}

function labelOf(control: Element): string | undefined {
  return control.closest(".field")?.firstElementChild?.textContent ?? undefined;
}

function fieldsOf(form: FormData): Fields {
  return Object.fromEntries([...form].filter(([, value]) => value !== "")) as Fields;
}

/** The items of a field that lists several, between commas. */
export function itemsOf(field = ""): string[] {
  return field
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function submitting(handle: (fields: Fields, form: FormData) => void): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    handle(fieldsOf(form), form);
  };
}

export function CopyLine({ text }: { text: string }): VNode {
  return (
    <div class="copy-line">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}

export function CopyButton({ text, look }: { text: string; look?: "plain" | "primary" }): VNode | null {
  const [copied, setCopied] = useState<string>();
  // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
  if (!isSecureContext) return null;
  return (
    <button
      type="button"
      class={look}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
    >
      {copied === text ? "Copied" : "Copy"}
    </button>
  );
}
