import js from "@eslint/js";
import globals from "globals";

const translation = { gettext: "readonly", ngettext: "readonly", pgettext: "readonly", interpolate: "readonly" };
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Users' text must stay text: build nodes with element() from ui/dom.js.",
}));

export default [
  { ignores: [".venv/", "static/vendor/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "max-lines": ["error", 400],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["static/js/**"],
    languageOptions: { globals: { ...globals.browser, ...translation } },
    rules: {
      "no-alert": "error",
      "no-restricted-properties": ["error", ...markup],
      "no-restricted-syntax": [
        "error",
        {
          selector: "TemplateLiteral CallExpression[callee.name=/gettext$/]",
          message: "xgettext does not look inside template literals.",
        },
      ],
    },
  },
];
