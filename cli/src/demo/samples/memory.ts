import { CLOCK_STEPS, STORM_STEPS } from "./steps.ts";

export const REPO = "example.org/harbour/tidewatch";

/** `age` is in days. The turns are the user's and the assistant's, in turn. */
export const CONVERSATIONS = [
  {
    title: "Gaps in the readings after the storm",
    source: "claude-code",
    age: 1,
    tags: ["firmware", "incident"],
    metadata: { branch: "keep-batches" },
    steps: STORM_STEPS,
    turns: [
      "Three gauges have gaps from the night of the storm, but their batteries were fine. What happened?",
      "The gauges lose readings when the link drops in mid-upload: `flush()` clears the buffer before the server replies.",
      "How do we fix that?",
      "Keep each batch until it is acknowledged:\n\n```c\nif (upload(batch) == ACK) {\n  ring_drop(&buffer, batch.count);\n}\n```\n\nA batch can now arrive **twice**, so the server must ignore a reading that it already has.",
      "Is the buffer large enough for a long outage?",
      "Yes, at the present rate:\n\n| Interval | Readings a day | Buffer lasts |\n|---|---|---|\n| 6 minutes | 240 | 34 days |\n| 1 minute | 1,440 | 5 days |\n\nEven storm mode outlasts the longest outage so far, which was 41 hours.",
    ],
  },
  {
    title: "When to page someone",
    source: "codex",
    age: 4,
    tags: ["alerts"],
    turns: [
      "We were paged eleven times last week, and only one page mattered.",
      "Page for two things only:\n\n1. A level above the flood line at **two** stations.\n2. A station that is silent during a storm warning.\n\nThe rest can wait for the morning report.",
    ],
  },
  {
    title: "Winter power at Outer Bar",
    source: "chatgpt",
    age: 9,
    tags: ["hardware"],
    turns: [
      "Outer Bar browns out before dawn. It has a 10 W panel and draws 19 Wh a day.",
      "Midwinter gives about 1.2 hours of full sun, so the panel makes 12 Wh a day. A 30 W panel leaves room for a dark week.",
    ],
  },
  {
    title: "Ignoring a reading that arrives twice",
    source: "claude-code",
    age: 23,
    tags: ["database"],
    turns: [
      "What is the simplest way to make ingestion safe to retry?",
      "Make `(station, measured_at)` the primary key, and insert with `on conflict do nothing`. Then no retry can double the readings.",
    ],
  },
  {
    title: "Spikes at Ferry Slip",
    source: "gemini",
    age: 47,
    tags: ["data-quality"],
    turns: [
      "Ferry Slip jumps by two metres for a minute, every hour.",
      "That is the ferry's timetable: the radar sees its deck. Flag those readings as suspect, and keep the raw values.",
    ],
  },
  {
    title: "Clock drift on the loggers",
    source: "codex",
    age: 88,
    steps: CLOCK_STEPS,
    tags: ["firmware"],
    turns: [
      "High water at Mill Creek comes four minutes later each month than predicted.",
      "The logger's clock drifts. Set it from the server's reply after each upload, and record the correction.",
    ],
  },
  {
    title: "Radar or pressure sensors",
    source: "chatgpt",
    age: 151,
    tags: ["hardware"],
    turns: [
      "Which kind of sensor should the new gauges have?",
      "Radar, wherever there is a pier to hang it from. Nothing is under water, so nothing grows on it.",
    ],
  },
  {
    title: "Where to keep the readings",
    source: "claude-code",
    age: 230,
    tags: ["database"],
    turns: [
      "Do six gauges need a time-series database?",
      "No. They make half a million rows a year, which one Postgres table holds with ease.",
    ],
  },
];

/** The second supersedes the first, which has the same key. */
export const NOTES = [
  { key: "Reading interval", text: "Gauges measure every 10 minutes." },
  {
    key: "Reading interval",
    text: "Gauges measure every 6 minutes, and every minute during a storm warning.",
  },
  {
    key: "Units",
    text: "Store levels in millimetres above chart datum, and times in UTC.",
    tags: ["convention"],
  },
  {
    key: "Releases",
    text: "Never update firmware during a spring tide.",
    pinned: true,
    tags: ["convention"],
  },
];
