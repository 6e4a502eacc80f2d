// Puts one moment of a timeline on the page, redoing only the parts that changed.

import { SharedAim } from "./aim.js";
import { showCard } from "./card.js";
import { showChart } from "./chart.js";
import { showDeadEnd } from "./chatter.js";
import { showScore, showTracker, showVerdict } from "./graphics.js";
import { showHeading, showLineup, showLog } from "./sidebar.js";
import { GAMES } from "./games.js";
import { Stage } from "./stage.js";
/** @import {Scene} from "./games.js" */
/** @import {Moment} from "./timeline.js" */

export class Broadcast {
    stage = new Stage();
    aim = new SharedAim();
    /** @type {Moment | undefined} */
    shown;
    /** @type {Scene | undefined} */
    scene;

    /** @param {Moment} moment */
    show(moment) {
        const { match, verdict } = moment;
        const game = GAMES.get(match.setup.game);
        if (!game) {
            showDeadEnd("This page cannot show that game", "Reload it to get the newest version.");
            return;
        }
        if (!this.scene || match.setup !== this.shown?.match.setup) {
            this.scene = game.scene(match.setup.park);
        }
        if (match !== this.shown?.match) {
            showHeading(game, this.scene, match);
            showScore(game, match);
            showCard(game, match);
            showLineup(game, match);
            showLog(game, match);
            showChart(this.scene, match);
        }
        if (verdict !== this.shown?.verdict) showVerdict(game, verdict);
        showTracker(game, moment);
        this.stage.show(this.aim.drawnOn(this.scene, moment), moment);
        this.shown = moment;
    }
}
