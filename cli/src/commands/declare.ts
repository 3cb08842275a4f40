import { defaultDataFolder } from "@shoal/config/paths";
import { startOf } from "@shoal/contracts/time";
import { type Command, type CommandOptions, InvalidArgumentError, Option } from "commander";

export interface ClientOptions {
  data: string;
  /** `--data` was typed, and so beats a stored login. */
  dataTyped?: boolean;
  json?: boolean;
}

export function dataOption(): Option {
  return new Option("--data <dir>", "the local server's data folder")
    .env("SHOAL_DATA")
    .default(defaultDataFolder(), "~/.local/share/shoal");
}

export function configOption(): Option {
  return new Option("--config <file>", "config file (default: ~/.config/shoal/config.yaml)").env(
    "SHOAL_CONFIG",
  );
}

/** Every command's help ends with an example. */
export function command(
  parent: Command,
  usage: string,
  description: string,
  example: string,
  options?: CommandOptions,
): Command {
  return parent
    .command(usage, options)
    .description(description)
    .addHelpText("after", `\nExample:\n  ${example}`);
}

/** A command that talks to a server. Its action gets `ClientOptions`. */
export function clientCommand(...declaration: Parameters<typeof command>): Command {
  return command(...declaration)
    .addOption(dataOption())
    .option("--json", "print the result as JSON")
    .hook("preAction", noteTypedData);
}

export function noteTypedData(command: Command): void {
  command.setOptionValue("dataTyped", command.getOptionValueSource("data") === "cli");
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function date(text: string): string {
  if (!Number.isNaN(startOf(text))) return text;
  throw new InvalidArgumentError("Give a date such as 2026-01-31, or a time such as 2026-01-31T09:30Z.");
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Makes actions of a module's functions, and loads it only when one is called. `first` precedes Commander's arguments. */
export function lazyActions<Module extends Record<string, unknown>>(load: () => Promise<Module>) {
  return (name: keyof Module, ...first: unknown[]) =>
    async (...args: unknown[]): Promise<void> =>
      Reflect.apply((await load())[name] as () => Promise<void>, undefined, [...first, ...args]);
}
