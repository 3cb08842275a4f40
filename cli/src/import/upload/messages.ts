// What passes between a server and the process that reads an upload for it.
import type { Config } from "@shoal/config";
import type { Problem } from "@shoal/contracts/problem";
import type { OperationName } from "@shoal/contracts/registry";
import type { ImportProgress } from "@shoal/contracts/upload";
import type { Upload } from "@shoal/gateway";

export type UploadJob = Upload & { config: Config["import"] };

export type ToReader = { job: UploadJob } | { id: number; output?: unknown; problem?: Problem };

export type FromReader = { id: number; name: OperationName; input: unknown } | { progress: ImportProgress };
