// The play page's sounds, made from noise and plain tones, and the button that mutes them.

import { byId } from "./dom.js";
import { preferences } from "./visit.js";

/** @typedef {{gain: number, seconds: number, riseS?: number, afterS?: number}} Envelope */

const MUTED_KEY = "dinger-muted";
const SILENT = 0.0001;
const C_MAJOR_HZ = [523, 659, 784, 1047];

let isMuted = preferences.getItem(MUTED_KEY) === "true";
/** @type {{context: AudioContext, output: AudioNode, hiss: AudioBuffer} | undefined} */
let audio;

/** A browser lets sound begin, or go on after a locked screen, only when the player acts. */
function wake() {
    if (isMuted) return;
    if (!audio) {
        const context = new AudioContext();
        const output = new DynamicsCompressorNode(context);
        output.connect(context.destination);
        const hiss = context.createBuffer(1, 2 * context.sampleRate, context.sampleRate);
        hiss.getChannelData(0).forEach((_, at, samples) => (samples[at] = Math.random() * 2 - 1));
        audio = { context, output, hiss };
    }
    // It rejects on a machine that has no sound.
    audio.context.resume().catch(() => {});
}

/** Plays noise through a band, or a tone, that slides from one pitch to another.
 * @param {"noise" | OscillatorType} kind @param {number} fromHz @param {number} toHz
 * @param {Envelope} envelope */
function voice(kind, fromHz, toHz, { gain, seconds, riseS = 0.002, afterS = 0 }) {
    if (isMuted || audio?.context.state !== "running") return;
    const { context, output, hiss } = audio;
    const [startS, endS] = [afterS, afterS + seconds].map((s) => context.currentTime + s);
    const source =
        kind === "noise"
            ? new AudioBufferSourceNode(context, { buffer: hiss, loop: true })
            : new OscillatorNode(context, { type: kind });
    const pitched =
        source instanceof OscillatorNode
            ? source
            : new BiquadFilterNode(context, { type: "bandpass" });
    if (pitched !== source) source.connect(pitched);
    pitched.frequency.setValueAtTime(fromHz, startS).exponentialRampToValueAtTime(toHz, endS);
    const level = new GainNode(context, { gain: 0 });
    level.gain
        .setValueAtTime(0, startS)
        .linearRampToValueAtTime(gain, startS + riseS)
        .exponentialRampToValueAtTime(SILENT, endS);
    pitched.connect(level).connect(output);
    source.start(startS);
    source.stop(endS);
}

/** @param {number[]} notesHz @param {number} gapS */
function tune(notesHz, gapS) {
    for (const [index, hz] of notesHz.entries()) {
        voice("triangle", hz, hz, { gain: 0.2, seconds: 0.7, afterS: index * gapS });
    }
}

export const sounds = {
    /** @param {string} zone How well the bat met the ball. */
    bat(zone) {
        if (zone === "miss") return sounds.whoosh();
        const hardness = { perfect: 1, nice: 0.7 }[zone] ?? 0.3;
        voice("noise", 3600 * hardness, 1400 * hardness, { gain: 2.2, seconds: 0.16 });
        voice("triangle", 1500 * hardness, 600 * hardness, { gain: 0.6, seconds: 0.12 });
        voice("sine", 190, 55, { gain: 0.8 * hardness, seconds: 0.3 });
        // The crack comes back from the stands.
        voice("noise", 1800, 900, { gain: 0.3 * hardness, seconds: 0.6, afterS: 0.14 });
    },
    whoosh: () => voice("noise", 450, 2200, { gain: 0.45, seconds: 0.45, riseS: 0.08 }),
    mitt() {
        voice("noise", 900, 300, { gain: 1, seconds: 0.1 });
        voice("sine", 170, 60, { gain: 0.6, seconds: 0.16 });
    },
    /** The crowd rises with a ball in the air. @param {number} seconds */
    swell: (seconds) =>
        voice("noise", 450, 900, { gain: 0.16, seconds: seconds + 1, riseS: seconds }),
    cheer() {
        voice("noise", 800, 1200, { gain: 0.6, seconds: 5, riseS: 0.25 });
        voice("noise", 2200, 1800, { gain: 0.2, seconds: 4, riseS: 0.4 });
        tune(C_MAJOR_HZ, 0.09);
    },
    groan: () => voice("noise", 620, 220, { gain: 0.5, seconds: 2.2, riseS: 0.2 }),
    yourTurn: () => tune(C_MAJOR_HZ.slice(2), 0.11),
    final: () => tune([392, ...C_MAJOR_HZ.slice(0, 3), 659, 784], 0.15),
    tick: () => voice("square", 1100, 1100, { gain: 0.06, seconds: 0.06 }),
    pop: () => voice("sine", 500, 1100, { gain: 0.2, seconds: 0.14 }),
};

export function offerSound() {
    const button = byId("mute");
    button.setAttribute("aria-pressed", String(isMuted));
    button.onclick = () => {
        isMuted = !isMuted;
        preferences.setItem(MUTED_KEY, String(isMuted));
        button.setAttribute("aria-pressed", String(isMuted));
        // Closing it also drops what is still sounding.
        void audio?.context.close();
        audio = undefined;
    };
    for (const name of ["click", "pointerup", "keydown"]) addEventListener(name, wake);
}
