import { LINK_FRAGMENT } from "@shoal/contracts/console";
import type { Problem } from "@shoal/contracts/problem";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { CopyLine } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { Trouble } from "../ui/states.tsx";

/**
 * A link names the address at which the terminal reaches Shoal, which is seldom the public one that a client uses.
 * Its code works at any address, so the link is pasted here and not opened.
 */
export function SignIn({ problem }: { problem?: Problem }): VNode {
  const [link, setLink] = useState("");

  function submit(event: Event): void {
    event.preventDefault();
    location.replace(link.slice(link.indexOf("#")).trim());
    location.reload();
  }

  return (
    <form class="stack" onSubmit={submit}>
      <h1>Sign in to allow a client</h1>
      <Trouble problem={problem} />
      <p class="quiet">
        A client asks to use Shoal. Run this in a terminal, and paste the link that it prints.
      </p>
      <CopyLine text="shoal open --no-browser" />
      <Field label="Sign-in link">
        <input
          required
          autocomplete="off"
          pattern={`.*${LINK_FRAGMENT}.+`}
          title={`A link with ${LINK_FRAGMENT} in it`}
          value={link}
          onInput={({ currentTarget }) => setLink(currentTarget.value)}
        />
      </Field>
      <div class="row end">
        <button type="submit" class="primary">
          Sign in
        </button>
      </div>
    </form>
  );
}
