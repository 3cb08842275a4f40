import type { VNode } from "preact";
import { href, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { Badge, Page, Tags } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";

export function Catalogue(): VNode {
  const { params, hrefWith } = useParams();
  const tags = useRead("models", "models_tags", {}).data?.tags ?? [];
  const list = useRead("models", "models_list", { tags: params.tag ? [params.tag] : undefined });
  return (
    <>
      <nav class="chips" aria-label="Tags">
        {[{ name: undefined, description: undefined }, ...tags].map(({ name, description }) => (
          <a
            key={name}
            href={hrefWith({ tag: name })}
            title={description}
            aria-current={name === params.tag || undefined}
          >
            {name ?? "All"}
          </a>
        ))}
      </nav>
      <Loaded load={list}>
        {({ models }) =>
          models.length === 0 ? (
            <Empty title="No model has this tag" />
          ) : (
            <ul class="cards">
              {models.map(({ name, title, description, tags, own }) => (
                <li key={name}>
                  <a class="card" href={hrefWith({ model: name })}>
                    <strong>{title}</strong>
                    <span class="quiet">{description}</span>
                    <span class="meta">
                      {own && <Badge tone="accent">yours</Badge>}
                      <Tags tags={tags} />
                    </span>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

export function ModelView({ name }: { name: string }): VNode {
  const { tag } = useParams().params;
  const load = useRead("models", "models_get", { model: name });
  const back = { href: href("/thinking", { tab: "models", tag }), label: "Mental models" };
  return (
    <Page title={load.data?.title ?? name} subtitle={load.data?.description} back={back}>
      <Loaded load={load}>
        {({ content }) => (
          <article class="panel padded reading">
            <h2 class="unseen">The model</h2>
            <Markdown text={content.replace(/^\s*# .*/, "")} whole />
          </article>
        )}
      </Loaded>
    </Page>
  );
}
