// Copies between JavaScript objects and C structs, by the descriptions in layout.json.

/**
 * @typedef {object} Field
 * @property {string} name Empty for a list's bare item.
 * @property {string} kind
 * @property {number} offset
 * @property {number} size Of one item, for a list.
 * @property {number} presence 1 + the offset of the flag that says it is there, or 0.
 * @property {boolean} optional
 * @property {boolean} nullable
 * @property {boolean} quiet It is left out when it is 0 or false.
 * @property {number} min
 * @property {number} max
 * @property {number} scale Ten to the power of its decimal places.
 * @property {number} countOffset
 * @property {string[]} names
 * @property {Field[]} fields
 */

const decoder = new TextDecoder();
const encoder = new TextEncoder();

/** Halves go away from zero, as on the server. Adding 0 turns a negative zero into zero.
 * @param {number} value @param {number} scale */
function rounded(value, scale) {
    return (Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale + 0;
}

export class Structs {
    /** @param {ArrayBuffer} memory It must never grow. */
    constructor(memory) {
        this.view = new DataView(memory);
        this.bytes = new Uint8Array(memory);
    }

    /** @param {number} at */
    int(at) {
        return this.view.getInt32(at, true);
    }

    /** @param {number} at */
    double(at) {
        return this.view.getFloat64(at, true);
    }

    /** @param {number} at */
    text(at) {
        return decoder.decode(this.bytes.subarray(at, this.bytes.indexOf(0, at)));
    }

    /** @param {Field[]} fields @param {number} parent @param {any} into */
    read(fields, parent, into = {}) {
        for (const field of fields) {
            if (field.presence && !this.bytes[parent + field.presence - 1]) {
                if (field.nullable) into[field.name] = null;
            } else if (field.kind === "inline") {
                this.read(field.fields, parent + field.offset, into);
            } else if (field.kind !== "custom") {
                const value = this.#readValue(field, parent);
                if (value || !field.quiet) into[field.name] = value;
            }
        }
        return into;
    }

    /** @param {Field} field @param {number} parent @returns {unknown} */
    #readValue(field, parent) {
        const at = parent + field.offset;
        switch (field.kind) {
            case "decimal":
                return rounded(this.double(at), field.scale);
            case "bool":
                return this.bytes[at] !== 0;
            case "int":
                return this.int(at);
            case "enum":
                return field.names[this.int(at)];
            case "text":
                return this.text(at);
            case "word":
                return this.view.getBigUint64(at, true).toString(16).padStart(16, "0");
            case "list":
                return Array.from({ length: this.int(parent + field.countOffset) }, (_, i) =>
                    this.read(field.fields, at + i * field.size),
                );
            default:
                return this.read(field.fields, at);
        }
    }

    /** Unknown keys are skipped, so a whole message can be passed.
     * @param {Field[]} fields @param {number} parent @param {any} object @param {string} path */
    write(fields, parent, object, path) {
        for (const field of fields) {
            if (field.kind === "inline") {
                this.write(field.fields, parent + field.offset, object, path);
                continue;
            }
            const value = field.name ? object?.[field.name] : object;
            if (value === undefined || value === null) {
                if (field.optional) continue;
                throw new TypeError(`${path}.${field.name} is missing`);
            }
            if (field.presence) this.bytes[parent + field.presence - 1] = 1;
            this.#writeValue(field, parent, value, field.name ? `${path}.${field.name}` : path);
        }
    }

    /** @param {Field} field @param {number} parent @param {unknown} value @param {string} path */
    #writeValue(field, parent, value, path) {
        const at = parent + field.offset;
        if (field.kind === "decimal") {
            this.view.setFloat64(at, checkedNumber(field, value, path), true);
        } else if (field.kind === "int") {
            if (!Number.isInteger(value)) throw new TypeError(`${path} is not a whole number`);
            this.view.setInt32(at, checkedNumber(field, value, path), true);
        } else if (field.kind === "enum") {
            this.view.setInt32(at, indexOfName(field.names, value, path), true);
        } else if (field.kind === "bool") {
            if (typeof value !== "boolean") throw new TypeError(`${path} is not true or false`);
            this.bytes[at] = Number(value);
        } else if (field.kind === "text") {
            if (typeof value !== "string") throw new TypeError(`${path} is not a string`);
            if (/\p{Cc}/u.test(value)) throw new RangeError(`${path} holds a control character`);
            const room = this.bytes.subarray(at, at + field.size - 1).fill(0);
            if (encoder.encodeInto(value, room).read < value.length) {
                throw new RangeError(`${path} is longer than ${room.length} bytes`);
            }
        } else if (field.kind === "list") {
            if (!Array.isArray(value)) throw new TypeError(`${path} is not an array`);
            const count = checkedNumber(field, value.length, `${path}.length`);
            this.view.setInt32(parent + field.countOffset, count, true);
            for (const [i, item] of value.entries()) {
                this.write(field.fields, at + i * field.size, item, `${path}[${i}]`);
            }
        } else {
            requireObject(value, path);
            this.write(field.fields, at, value, path);
        }
    }
}

/** @param {unknown} value @param {string} path */
export function requireObject(value, path) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
        throw new TypeError(`${path} is not an object`);
    }
}

/** @param {Field[]} fields @returns {Field[]} */
function flattened(fields) {
    return fields.flatMap((field) => (field.kind === "inline" ? flattened(field.fields) : field));
}

/** @param {Field[]} fields @param {unknown} object @param {string} path */
export function refuseUnknownKeys(fields, object, path) {
    if (typeof object !== "object" || object === null) return;
    for (const [key, value] of Object.entries(object)) {
        const field = flattened(fields).find(({ name }) => name === key);
        if (!field) throw new TypeError(`${path}.${key} is not a known key`);
        for (const item of [value].flat()) refuseUnknownKeys(field.fields, item, `${path}.${key}`);
    }
}

/** @param {Field} field @param {unknown} value @param {string} path */
function checkedNumber({ scale, min, max }, value, path) {
    if (typeof value !== "number") throw new TypeError(`${path} is not a number`);
    const number = rounded(value, scale);
    if (number >= min && number <= max) return number;
    throw new RangeError(`${path}: ${value} is outside ${min} to ${max}`);
}

/** @param {string[]} names @param {unknown} value @param {string} path */
export function indexOfName(names, value, path) {
    const index = names.indexOf(String(value).toLowerCase());
    if (index < 0) throw new RangeError(`${path}: "${value}" is not one of ${names.join(", ")}`);
    return index;
}
