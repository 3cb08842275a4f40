import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Changes, useParams } from "../data/params.ts";
import type { Parent } from "./parts.tsx";

const TYPING_MS = 150;
/** A list starts again from its top when what it lists changes. */
export const FIRST_PAGE: Changes = { cursor: undefined, offset: undefined };

export function Field({ label, hint, children }: Parent & { label: string; hint?: string }): VNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** A choice that is kept in the URL. `options` maps a value to its label; "" is the default. */
export function ParamSelect({
  label,
  name,
  options,
}: {
  label: string;
  name: string;
  options: [string, string][];
}): VNode {
  const { params, go } = useParams();
  const value = params[name] ?? "";
  const listed = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return (
    <Field label={label}>
      <select
        value={value}
        onChange={({ currentTarget }) => go({ ...FIRST_PAGE, [name]: currentTarget.value })}
      >
        {listed.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function choices(all: string, values: readonly string[] = []): [string, string][] {
  return [["", all], ...values.map((value): [string, string] => [value, value])];
}

interface InputProps {
  label: string;
  name: string;
  type?: "text" | "search" | "date";
  placeholder?: string;
  autofocus?: boolean;
}

/** A text that is kept in the URL, which follows as soon as the typing pauses. */
export function ParamInput({ label, name, type = "text", placeholder, autofocus }: InputProps): VNode {
  const { params, go } = useParams();
  const [draft, setDraft] = useState<string>();
  const latestGo = useRef(go);
  latestGo.current = go;
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      latestGo.current({ ...FIRST_PAGE, [name]: draft }, { replace: true });
      setDraft(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [draft]);

  return (
    <Field label={label}>
      <input
        type={type as "text"}
        placeholder={placeholder}
        autocomplete="off"
        autofocus={autofocus}
        value={draft ?? params[name] ?? ""}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      />
    </Field>
  );
}
