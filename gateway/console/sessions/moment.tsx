import type { VNode } from "preact";

const moments = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

/** A time to the minute, since the things of one session are often only minutes apart. */
export function Moment({ at }: { at: string }): VNode {
  const time = new Date(at);
  if (Number.isNaN(time.getTime())) return <span>{at}</span>;
  return (
    <time dateTime={time.toISOString()} title={time.toLocaleString()}>
      {moments.format(time)}
    </time>
  );
}
