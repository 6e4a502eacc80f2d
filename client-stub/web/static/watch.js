// The entry point of /watch/CODE and /replay/ID.

import { pagePath } from "./api.js";
import { reducedMotion } from "./camera.js";
import { addScore } from "./graphics.js";
import { watchLive } from "./live.js";
import { watchReplay } from "./replay.js";

const [mode, key] = pagePath().split("/");
const query = new URLSearchParams(location.search);
const isOverlay = query.get("overlay") === "1";
document.documentElement.classList.add(isOverlay ? "overlay" : "page");
addScore();

if (!key) location.replace("./");
else if (mode === "watch") watchLive(key);
else void watchReplay(key, isOverlay || !reducedMotion.matches, Number(query.get("turn")));
