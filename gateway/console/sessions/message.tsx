import type { Memory } from "@shoal/contracts/memory/replies";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useParams } from "../data/params.ts";
import { CopyButton } from "../ui/actions.tsx";
import { Badge } from "../ui/parts.tsx";
import { hidesMatch, Markdown, Marked } from "../ui/text.tsx";
import { Moment } from "./moment.tsx";
import { useScrollToHit } from "./passage.ts";

interface MessageProps {
  message: Memory["messages"][number];
  /** The one before it has the same speaker. */
  continues: boolean;
  isHit: boolean;
}

export function Message({ message, continues, isHit }: MessageProps): VNode {
  const { role, name, kind, text, timestamp } = message;
  const query = useParams().params.q;
  const [isRaw, setRaw] = useState(() => isHit && hidesMatch(text, query));
  return (
    <li
      ref={useScrollToHit<HTMLLIElement>(isHit)}
      class={`message ${role} ${continues ? "continues" : ""}`}
      aria-current={isHit || undefined}
    >
      <div class="speaker">
        <strong>{name ?? role}</strong>
        {kind && <Badge>{kind}</Badge>}
        {timestamp && <Moment at={timestamp} />}
        <span class="tools">
          <button type="button" class="plain" onClick={() => setRaw(!isRaw)}>
            {isRaw ? "Formatted" : "As typed"}
          </button>
          <CopyButton text={text} look="plain" />
        </span>
      </div>
      {isRaw ? (
        <pre>
          <Marked text={text} query={query} />
        </pre>
      ) : (
        <Markdown text={text} query={query} whole={isHit} />
      )}
    </li>
  );
}
