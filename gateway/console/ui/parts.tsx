import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { nameVisit, referrer } from "../data/history.ts";
import { figure, when } from "./format.ts";

export interface Parent {
  children?: ComponentChildren;
}

export type Tone = "good" | "warn" | "bad" | "accent";

interface PageProps extends Parent {
  title: string;
  subtitle?: ComponentChildren;
  /** Where the way back leads if no page of the console led here. */
  back?: { href: string; label: string };
  actions?: ComponentChildren;
}

export function Page({ title, subtitle, back, actions, children }: PageProps): VNode {
  useEffect(() => nameVisit(title), [title]);
  return (
    <>
      {back && <Back {...back} />}
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          {subtitle && <div class="quiet">{subtitle}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

function Back({ href, label }: NonNullable<PageProps["back"]>): VNode {
  const { url } = useLocation();
  const [from, setFrom] = useState<ReturnType<typeof referrer>>();
  // The frame records a navigation after its view has rendered.
  useEffect(() => setFrom(referrer()), [url]);

  function goBack(click: MouseEvent): void {
    if (!from || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    click.stopPropagation();
    history.go(-from.steps);
  }
  return (
    <a class="back one-line" href={from?.url ?? href} onClick={goBack}>
      ← {from?.title || label}
    </a>
  );
}

export function Panel({
  title,
  actions,
  children,
}: Parent & { title: string; actions?: ComponentChildren }): VNode {
  return (
    <section class="panel">
      <header>
        <h2>{title}</h2>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: Parent & { tone?: Tone }): VNode {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Tags({ tags = [] }: { tags?: readonly string[] }): VNode {
  return (
    <>
      {tags.map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </>
  );
}

export function Time({ at }: { at: string | number }): VNode {
  const time = new Date(at);
  if (Number.isNaN(time.getTime())) return <span>{at}</span>;
  return (
    <time dateTime={time.toISOString()} title={time.toLocaleString()}>
      {when(time)}
    </time>
  );
}

export function Meter({ label, spent, of }: { label: string; spent: number; of: number }): VNode {
  return (
    <label class="meter">
      <span>{label}</span>
      <span>
        {figure(spent)} / {figure(of)}
      </span>
      <progress value={spent} max={of} class={spent >= of ? "full" : ""} />
    </label>
  );
}

export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {facts.map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

interface TableProps extends Parent {
  label: string;
  headings: ComponentChildren[];
  sorted?: { column: number; descending: boolean };
}

export function Table({ label, headings, sorted, children }: TableProps): VNode {
  const order = sorted?.descending ? "descending" : "ascending";
  return (
    <Scroller label={label}>
      <table>
        <thead>
          <tr>
            {headings.map((heading, column) => (
              <th key={column} scope="col" aria-sort={column === sorted?.column ? order : undefined}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </Scroller>
  );
}

export function Scroller({ label, children }: Parent & { label: string }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function Unseen({ children }: Parent): VNode {
  return <span class="unseen">{children}</span>;
}
