import type { OperationName } from "@shoal/contracts/registry";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Send, submit } from "../data/api.ts";
import { useMay } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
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
  const [open, setOpen] = useState(false);
  if (!useMay()(props.operation)) return null;
  return (
    <>
      <button
        type="button"
        class={props.look}
        onClick={(press) => {
          ignoreSecondTap(press);
          setOpen(true);
        }}
      >
        {props.label}
      </button>
      {open && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog<Name extends OperationName>({
  operation,
  title,
  label,
  confirm = label,
  look,
  act,
  children,
  onClose,
}: DialogProps<Name> & { onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, problem, run } = useAction();
  const close = (): void => dialog.current?.close();
  const send: Send<Name> = (input) => submit(operation, input);
  const controls = [...(dialog.current?.querySelectorAll<HTMLInputElement>(".field [name]") ?? [])];
  const labels = Object.fromEntries(controls.map((control) => [control.name, labelOf(control)]));
  const before = useRef<Fields>({});
  useLayoutEffect(() => {
    dialog.current?.showModal();
    before.current = fieldsOf(new FormData(dialog.current?.querySelector("form") ?? undefined));
  }, []);
  useLayoutEffect(() => {
    if (problem) controls.find(({ name }) => faultyFields(problem).includes(name))?.focus();
  }, [problem]);

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form
        class="stack"
        onSubmit={submitting((fields, form) =>
          run(() => act(send, fields, form, before.current).then(close)),
        )}
      >
        <h2 id={titleId}>{title}</h2>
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
    </dialog>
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
