/** In one call. A conversation grows past it through `memory_append`. */
export const MAX_MESSAGES = 10_000;
export const MAX_MESSAGE_BYTES = 1_000_000;
/** In one call. */
export const MAX_STEPS = 10_000;
export const MAX_STEP_TEXT_CHARS = 100_000;
export const MAX_STEP_OUTPUT_CHARS = 20_000;
export const MAX_STEP_FILES = 1000;
export const MAX_REPO_ALIASES = 100;
export const MAX_METADATA_BYTES = 1_000_000;
/** With the tags and links that later saves add. */
export const MAX_STORED_METADATA_BYTES = 2_000_000;
export const MAX_TITLE_CHARS = 1024;
export const MAX_NOTE_CHARS = 20_000;
/** Of earlier revisions, in one reply. */
export const MAX_HISTORY = 1000;
export const MAX_NOTE_ROWS = 1000;
export const MAX_IMPORT_ITEMS = 1000;
export const MAX_VERSION_IDS = 5000;
/** Paging through a search ends here. */
export const MAX_SEARCH_ROWS = 100;
/** The JSON in one page of a long reply. At three bytes a character it still fits a request. */
export const PAGE_CHARS = 1_000_000;
export const RESTORE_DAYS = 30;
export const BULK_TIMEOUT_MS = 10 * 60_000;
