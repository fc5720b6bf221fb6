// The script of a worker whose module can only load.

import type { ToLoader } from "../protocol.js";
import { attempt } from "./loader.js";
import { listen } from "./module.js";

listen<ToLoader>(async (message) => {
  if (message.type === "attempt") {
    await attempt(message.job, message.files);
  }
});
