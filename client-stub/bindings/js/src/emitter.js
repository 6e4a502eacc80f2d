// Typed listeners. EventTarget would wrap each value in an Event, and lose its type.

/** @template {Record<string, unknown[]>} Events Each event's arguments, by its name. */
export class Emitter {
    /** @type {Map<keyof Events, Set<(...values: any) => void>>} */
    #listeners = new Map();

    /**
     * @template {keyof Events} Name
     * @param {Name} name @param {(...values: Events[Name]) => void} listener
     * @returns {() => void} Removes the listener.
     */
    on(name, listener) {
        const listeners = this.#listeners.get(name) ?? new Set();
        this.#listeners.set(name, listeners.add(listener));
        return () => void listeners.delete(listener);
    }

    /** @template {keyof Events} Name
     * @param {Name} name @param {Events[Name]} values */
    emit(name, ...values) {
        for (const listener of [...(this.#listeners.get(name) ?? [])]) {
            try {
                listener(...values);
            } catch (error) {
                // The game's fault is reported as uncaught, and costs no other listener its event.
                queueMicrotask(() => {
                    throw error;
                });
            }
        }
    }
}
