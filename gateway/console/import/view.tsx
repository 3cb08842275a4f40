import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { CopyLine } from "../ui/actions.tsx";
import { Page, Panel } from "../ui/parts.tsx";
import { JobRow } from "./job.tsx";
import { enqueue, useJobs } from "./queue.ts";

export function ImportView(): VNode {
  const jobs = useJobs();
  const picker = useRef<HTMLInputElement>(null);
  return (
    <Page title="Import" subtitle="Importing a file again adds only what is new.">
      <div class="drop-zone">
        <strong>Drop files anywhere in the console</strong>
        <p class="quiet">
          An export of ChatGPT, Claude, Tana or Shoal, a coding agent's transcripts, a zip of Markdown notes,
          or a table.
        </p>
        <button type="button" class="primary" onClick={() => picker.current?.click()}>
          Choose files
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            enqueue(currentTarget.files ?? []);
            // Else choosing the same file again would be no change.
            currentTarget.value = "";
          }}
        />
      </div>
      {jobs.length > 0 && (
        <Panel title="Files" actions={<a href="/memory">See memory</a>}>
          <ul class="list">
            {jobs.map((job) => (
              <JobRow key={job.id} job={job} />
            ))}
          </ul>
        </Panel>
      )}
      <Panel title="From a terminal">
        <div class="padded stack">
          <p>This finds the sessions of the coding agents on your machine, wherever they keep them.</p>
          <CopyLine text="shoal import --local" />
        </div>
      </Panel>
    </Page>
  );
}
