function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** Words that hold a sentence together and say nothing of its subject. */
export const STOP_WORDS = new Set(
  wordsOf(`
    a about above after again against all also am an and any are as at be because been before being below between
    both but by can could did do does doing done down during each else ever few for from further had has have having
    he her here hers herself him himself his how i if in into is it its itself just let many me might more most much
    must my myself no nor not of off on once only or other our ours ourselves out over own please same shall she
    should so some such than that the their theirs them themselves then there these they this those through to too
    under until up upon us very was we were what when where whether which while who whom whose why will with would
    you your yours yourself yourselves`),
);

/** Words that frame a question. The message that answers it has no reason to hold them. */
export const FRAME_WORDS = `
    according ago conversation conversations describe described discuss discussed explain give kind kinds likely
    mention mentioned recall recently remind said say sort summarise summarize summary talk talked tell thing things
    told type types`;

/** Terms of the trade that mostly go by their initials. A query that spells one out looks for those too. */
export const INITIALISMS = {
  pr: "pull request",
  mr: "merge request",
  ci: "continuous integration",
  gc: "garbage collection",
  cli: "command line",
  ui: "user interface",
  os: "operating system",
  vm: "virtual machine",
  oom: "out of memory",
  e2e: "end to end",
  regex: "regular expression",
};

/** How a question names an act of speech: "what did I suggest?" The message itself just suggests it. */
export const SPEECH_WORDS = `
  ask complain doubt instruct instruction notice object objection propose question remark report request suggest
  suggestion suspect think want wonder worry`;

/** Words that place an event in time. */
export const TIME_WORDS = `
  yesterday today tonight tomorrow ago last next recently week weekend month year morning night monday tuesday
  wednesday thursday friday saturday sunday january february march april june july august september october
  november december`;

export const FIRST_PERSON_WORDS = "i my we our";

/** Words that state a rule, a preference or a decision. */
export const STANCE_WORDS = "always never prefer favorite favourite decide";

/** Words that say that something has taken the place of another. */
export const CHANGE_WORDS = "move switch migrate replace drop instead longer anymore change deprecate retire";

export const REASON_WORDS = "because why reason cause since therefore otherwise rationale";

/** How an assistant says what it will do next. */
export const ANNOUNCEMENT = /\b(?:let me|let's|I'll|I will|I'm going to|now I)\b|:$/i;

/** With a period, these ask for whatever was done in it: "what did we work on yesterday?" */
export const ACTIVITY_WORDS = "work happen go get session activity progress accomplish finish";
