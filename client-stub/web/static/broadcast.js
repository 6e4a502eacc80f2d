// Puts one moment of a timeline on the page, redoing only the parts that changed.

import { showCard } from "./card.js";
import { showChart } from "./chart.js";
import { showDeadEnd } from "./chatter.js";
import { showScore, showTracker, showVerdict } from "./graphics.js";
import { showHeading, showLineup, showLog } from "./sidebar.js";
import { SPORTS } from "./sports.js";
import { Stage } from "./stage.js";
/** @import {Venue} from "./sports.js" */
/** @import {Moment} from "./timeline.js" */

export class Broadcast {
    stage = new Stage();
    /** @type {Moment | undefined} */
    shown;
    /** @type {Venue | undefined} */
    venue;

    /** @param {Moment} moment */
    show(moment) {
        const { match, verdict } = moment;
        const sport = SPORTS.get(match.setup.game);
        if (!sport) {
            showDeadEnd("This page cannot show that game", "Reload it to get the newest version.");
            return;
        }
        if (!this.venue || match.setup !== this.shown?.match.setup) {
            this.venue = sport.venue(match.setup.park);
        }
        if (match !== this.shown?.match) {
            showHeading(sport, this.venue, match);
            showScore(sport, match);
            showCard(sport, match);
            showLineup(sport, match);
            showLog(sport, match);
            showChart(this.venue, match);
        }
        if (verdict !== this.shown?.verdict) showVerdict(sport, verdict);
        showTracker(sport, moment);
        this.stage.show(this.venue, moment);
        this.shown = moment;
    }
}
