import { statSync, unwatchFile, watchFile } from "node:fs";
import { setTimeout } from "node:timers/promises";

const POLL_MS = 500;
/** An editor may write a file in steps. */
const SETTLE_MS = 100;

export interface Watcher {
  /** Looks now, and resolves once a change that it finds has been handled. */
  catchUp(): Promise<void>;
  stop(): void;
}

/** Polls, since that sees a file that is not there yet, is replaced by a rename, or lies behind a link. */
export function watchPath(path: string, onChange: () => void): Watcher {
  let seen = versionOf(path);
  let handled = Promise.resolve();
  let isStopped = false;

  function catchUp(): Promise<void> {
    const version = versionOf(path);
    if (version === seen) return handled;
    seen = version;
    handled = setTimeout(SETTLE_MS).then(() => {
      if (seen === version && !isStopped) onChange();
    });
    return handled;
  }

  watchFile(path, { interval: POLL_MS, persistent: false }, catchUp);
  return {
    catchUp,
    stop() {
      isStopped = true;
      unwatchFile(path, catchUp);
    },
  };
}

function versionOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
