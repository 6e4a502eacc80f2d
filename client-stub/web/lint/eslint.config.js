// Rules for all the project's JavaScript. `make lint-js` runs a copy that sits beside the tools.

import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
    js.configs.recommended,
    {
        languageOptions: { globals: { ...globals.browser, ...globals.node } },
        rules: {
            eqeqeq: "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...MARKUP_SINKS.map((property) => ({ property, message: "Names must stay text." })),
            ],
        },
    },
];
