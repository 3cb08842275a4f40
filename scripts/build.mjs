import { buildConsole } from "./build-console.mjs";
import { buildDatabase } from "./build-database.mjs";
import { bundle } from "./bundle.mjs";

await buildDatabase();
await Promise.all([bundle("dist"), buildConsole()]);
