import type { Stats } from "@shoal/contracts/memory/replies";
import { DAY_MS } from "@shoal/contracts/time";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { placeIn, useParams } from "../data/params.ts";
import type { Load } from "../data/use-load.ts";
import { FIRST_PAGE } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { Panel, Scroller } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";

const WEEKS = 53;
const LEVELS = 4;
const months = new Intl.DateTimeFormat("en", { month: "short", timeZone: "UTC" });

export function Calendar({ stats }: { stats: Load<Stats> }): VNode {
  const { params, go } = useParams();
  const years = [...new Set(stats.data?.days.map(({ day }) => day.slice(0, 4)))].reverse();
  const year = placeIn(params.year);
  const yearChoice = (
    <select
      aria-label="Year"
      value={year ?? ""}
      onChange={({ currentTarget }) => go({ year: currentTarget.value })}
    >
      <option value="">Latest</option>
      {years.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </select>
  );
  return (
    <Panel title="Activity" actions={yearChoice}>
      <Loaded load={stats}>
        {({ days }) => <Year days={days} end={(year && Date.UTC(year, 11, 31)) || latestEnd(days)} />}
      </Loaded>
    </Panel>
  );
}

/** Today, unless all activity is too old to show in the year before it. */
function latestEnd(days: Stats["days"]): number {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const newest = Date.parse(days.at(-1)?.day ?? "");
  return today - newest > (WEEKS - 1) * 7 * DAY_MS ? newest : today;
}

/** A column a week, from Monday. The days are the browser's; each is handled as that date in UTC. */
function Year({ days, end }: { days: Stats["days"]; end: number }): VNode {
  const { params, hrefWith } = useParams();
  const counts = new Map(days.map(({ day, conversations, notes }) => [day, conversations + notes]));
  const length = (WEEKS - 1) * 7 + ((new Date(end).getUTCDay() + 6) % 7) + 1;
  const cells = Array.from({ length }, (_, place) => {
    const date = new Date(end - (length - 1 - place) * DAY_MS);
    const day = date.toISOString().slice(0, 10);
    return {
      date,
      day,
      count: counts.get(day) ?? 0,
      gridArea: `${(place % 7) + 2} / ${Math.floor(place / 7) + 1}`,
    };
  });
  const most = Math.max(...cells.map(({ count }) => count));
  const latest = cells.findLast(({ count }) => count > 0)?.day;
  const latestCell = useRef<HTMLAnchorElement>(null);
  // A narrow screen shows only some weeks, and they should not all be empty.
  useLayoutEffect(() => {
    const cell = latestCell.current;
    const scroller = cell?.closest(".scroller");
    if (cell && scroller) scroller.scrollLeft = cell.offsetLeft - 0.8 * scroller.clientWidth;
  }, [latest]);

  return (
    <div class="calendar">
      <Scroller label="Days with activity">
        <div class="days">
          {cells.map(({ date, day }, place) =>
            place % 7 === 0 && date.getUTCDate() <= 7 && place < length - 14 ? (
              <span key={day} class="month" style={{ gridColumn: `${place / 7 + 1} / span 3` }}>
                {months.format(date)}
              </span>
            ) : null,
          )}
          {cells.map(({ day, count, gridArea }) => {
            if (count === 0) return <i key={day} style={{ gridArea }} />;
            const label = `${day}: ${counted(count, "item")}`;
            return (
              // biome-ignore lint/a11y/useAnchorContent: its label is its content
              <a
                key={day}
                ref={day === latest ? latestCell : undefined}
                href={hrefWith({ ...FIRST_PAGE, since: day, until: day })}
                // The date fields do the same for a keyboard, without a stop for every day of a year.
                tabIndex={-1}
                title={label}
                aria-label={label}
                aria-current={params.since === day && params.until === day ? "date" : undefined}
                style={{ gridArea, "--level": Math.ceil(LEVELS * Math.sqrt(count / most)) }}
              />
            );
          })}
        </div>
      </Scroller>
    </div>
  );
}
