// Who a call is from, as `call --claim` and `--header` say it. It is shown for a tool that reads either.

import { el, fill } from "../dom.js";
import { isObject } from "../json.js";
import { members } from "./groups.js";
import { forgive } from "./labels.js";

export function identityEditor() {
  const element = el("div", "stack");
  let [fields, shown] = [members({}, {}, {}), ""];
  return {
    element,
    /** Undefined if it cannot be read, which a field then says. */
    read() {
      forgive(element);
      try {
        const { claims = {}, ...headers } = fields.read();
        if (isObject(claims)) return { claims, headers };
        fields.blame(["claims"], "Write an object.");
      } catch {}
      return undefined;
    },
    /** @param {Operation["needs"]} needs */
    setNeeds(needs) {
      if (shown === JSON.stringify(needs)) return;
      shown = JSON.stringify(needs);
      /** @type {Record<string, Schema>} */
      const properties = {};
      for (const name of needs.headers) properties[name] = { type: "string", format: "header" };
      if (needs.claims)
        properties.claims = { type: "object", description: 'Such as `{"sub": "u7", "role": "admin"}`.' };
      fields = members({ properties }, {}, {});
      fill(element, Object.keys(properties).length > 0 && [el("h2", {}, "Caller"), fields.element]);
    },
  };
}
