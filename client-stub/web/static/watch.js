// The entry point of /watch/CODE and /replay/ID.

import { pagePath } from "./api.js";
import { reducedMotion } from "./camera.js";
import { watchLive } from "./live.js";
import { watchReplay } from "./replay.js";

const [mode, key] = pagePath().split("/");
const isOverlay = new URLSearchParams(location.search).get("overlay") === "1";
document.documentElement.classList.add(isOverlay ? "overlay" : "page");

if (mode === "replay") void watchReplay(key, isOverlay || !reducedMotion.matches);
else watchLive(key);
