import type { Step } from "@shoal/contracts/memory/steps";

export type SampleStep = Omit<Step, "key" | "timestamp">;

const UPLOAD = "firmware/upload.c";
const INGEST = "server/ingest.sql";

function edit(after: number, file: string, diff: string[]): SampleStep {
  return { kind: "edit", after, text: file, files: [file], outcome: "ok", output: diff.join("\n") };
}

export const STORM_STEPS: SampleStep[] = [
  {
    kind: "command",
    after: 1,
    purpose: "Look for trouble with the link",
    text: "grep -c 'link down' logs/*-storm.log",
    outcome: "ok",
    output: "logs/dry-dock-storm.log:14\nlogs/mill-creek-storm.log:9\nlogs/outer-bar-storm.log:31",
  },
  edit(3, UPLOAD, [
    "-ring_drop(&buffer, batch.count);",
    "-upload(batch);",
    "+if (upload(batch) == ACK) ring_drop(&buffer, batch.count);",
  ]),
  {
    kind: "command",
    after: 3,
    purpose: "Drop the link in mid-upload",
    text: "make bench-test CASE=dropped_link",
    outcome: "failed",
    output: "FAIL dropped_link: the retry sent 40 readings again, and the daily totals doubled",
  },
  edit(3, INGEST, [
    "-update daily_totals set count = count + :batch_size",
    "+update daily_totals set count = count + (select count(*) from inserted)",
  ]),
  {
    kind: "command",
    after: 3,
    purpose: "Run all bench tests",
    text: "make bench-test",
    outcome: "ok",
    output: "12 passed, 0 failed",
  },
  {
    kind: "commit",
    after: 3,
    text: "Keep a batch until the server has it, and count a retry once",
    ref: "4be81c07d2",
    files: [UPLOAD, INGEST],
    outcome: "ok",
  },
];

export const CLOCK_STEPS: SampleStep[] = [
  edit(1, UPLOAD, ["+log_correction(reply.time - rtc_now());", "+rtc_set(reply.time);"]),
  {
    kind: "commit",
    after: 1,
    text: "Set the clock from the server's reply",
    ref: "91d0a3f6e5",
    files: [UPLOAD],
    outcome: "ok",
  },
];
