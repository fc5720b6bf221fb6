// The script of a worker whose module has an engine. Its first message makes it an engine or a loader.

import type { ToEngine, ToLoader } from "../protocol.js";
import { EngineWorker } from "./engine.js";
import { attempt } from "./loader.js";
import { listen } from "./module.js";

let engine: EngineWorker | undefined;

listen<ToEngine | ToLoader>(async (message) => {
  if (message.type === "startEngine") {
    engine = new EngineWorker(message.options, message.guest, message.backend);
  } else if (message.type === "attempt") {
    await attempt(message.job, message.files);
  } else if (message.type !== "startLoader") {
    await engine?.handle(message);
  }
});
