import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { choices, ParamSelect } from "../ui/fields.tsx";

export function useRepos(): string[] {
  return useRead("memory", "memory_stats", {}).data?.repos.map(({ repo }) => repo) ?? [];
}

export function RepoSelect(): VNode {
  return <ParamSelect label="Repository" name="repo" options={choices("Any", useRepos())} />;
}
