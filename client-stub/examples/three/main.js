// The passing game in three.js: swipe up to throw. docs/javascript.md says how to run it.

import { Client, findPlayer, landingMs, shownName } from "dinger-client";
import { load } from "dinger-sim";
import * as THREE from "three";

const SERVER = "http://localhost:7420";
const YARD_M = 0.9144;
const REMATCH_MS = 8000;

const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const client = new Client(SERVER, { sim: await load(), storage: sessionStorage });
const room = await client
    .resumeSaved()
    .then((saved) => saved ?? client.quickJoin({ name: "Passer", game: "passing", tag: "three" }))
    .catch((error) => {
        status.textContent = error.message;
        throw error;
    });

const renderer = new THREE.WebGLRenderer({ antialias: true });
const camera = new THREE.PerspectiveCamera(50);
const scene = new THREE.Scene();
const targets = new THREE.Group();
scene.background = new THREE.Color("#27527d");
scene.add(new THREE.HemisphereLight("white", "#345", 3), targets);
camera.position.set(0, 6, 11);
camera.lookAt(0, 3, -20);
document.body.append(renderer.domElement);

/** @param {THREE.BufferGeometry} shape @param {string} color */
const mesh = (shape, color) => new THREE.Mesh(shape, new THREE.MeshLambertMaterial({ color }));
for (let yards = -10; yards < 100; yards += 5) {
    const stripe = mesh(
        new THREE.BoxGeometry(49, 0.01, 5 * YARD_M),
        yards % 2 ? "#2f7d3b" : "#3a9147",
    );
    scene.add(stripe.translateZ(-(yards + 2.5) * YARD_M));
}
const ball = mesh(new THREE.SphereGeometry(0.25).scale(1, 1, 1.6), "#b5562a");
scene.add(ball);

// The server's axes are left-handed, so z is negated wherever a position crosses over.
function placeTargets() {
    const { setup } = room.match;
    targets.clear();
    for (const target of setup.game === "passing" ? setup.park.targets : []) {
        const ring = mesh(new THREE.TorusGeometry(target.radius_m, 0.1), "gold");
        ring.position.set(target.x_m, target.height_m, -target.downfield_yd * YARD_M);
        targets.add(ring);
    }
}
room.on("joined", placeTargets);
room.on("started", placeTargets);

function startIfHost() {
    if (room.isHost && room.match.phase !== "playing") room.start();
}
room.on("joined", startIfHost);
room.on("ended", () => setTimeout(startIfHost, REMATCH_MS));

/** @type {PointerEvent | undefined} */
let down;
addEventListener("pointerdown", (event) => (down = event));
addEventListener("pointerup", (up) => {
    if (!down) return;
    if (room.me?.idle) room.ready();
    const [dx_px, dy_px] = [up.clientX - down.clientX, up.clientY - down.clientY];
    const duration_ms = Math.max(up.timeStamp - down.timeStamp, 1);
    if (room.myTurn && dy_px < 0) room.throw({ dx_px, dy_px, duration_ms });
});

function describe() {
    const { match, ball } = room;
    if (room.state !== "joined") return room.state === "closed" ? "Disconnected" : "Reconnecting…";
    // The result is known at release. It is kept back until the ball comes down.
    if (ball && (ball.picture === "predicted" || ball.elapsedMs < landingMs(ball.path))) return "";
    const verdict = ball && (ball.play.target ? `Complete, +${ball.play.score}` : "Incomplete");
    const passer = findPlayer(match, match.next?.player);
    const prompt = room.myTurn ? "Swipe up to throw" : passer && `${shownName(passer)} is up`;
    const score = `${match.phase === "ended" ? "Final score" : "Score"} ${match.team_score}`;
    return [score, verdict, prompt].filter(Boolean).join("\n");
}

function resize() {
    renderer.setSize(innerWidth, innerHeight);
    camera.aspect = innerWidth / innerHeight;
    camera.updateProjectionMatrix();
}
addEventListener("resize", resize);
resize();

renderer.setAnimationLoop(() => {
    const { x, y, z } = room.ball?.position() ?? { x: 0, y: 1.8, z: 0 };
    ball.position.set(x, y, -z);
    status.textContent = describe();
    renderer.render(scene, camera);
});
