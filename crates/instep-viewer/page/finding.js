// What evidence says: the finding in words, and the table of fields that differ.

import { $, count, facts, h, onClick, prose, show } from "./dom.js";
import { contrasted } from "./fields.js";
import { idLink } from "./links.js";

/** `lead` is called with the id and path of a row that is clicked. */
export function bindFinding(player, lead) {
  const { evidence } = player.about;
  if (!evidence) return;
  const { tick, headline, lines, sides, differences, total, ids, is_compared } = evidence;
  const pane = $("#finding");
  const row = ({ id, path, values: [left, right] }) =>
    h(
      "tr",
      { "data-id": id, "data-path": path },
      h("td", null, id === null ? h("a", { href: `#tick=${tick}` }, "variable") : idLink(id, tick)),
      h("td", null, path),
      [
        [left, right],
        [right, left],
      ].map(([ours, theirs]) => h("td", { title: ours }, h("div", null, contrasted(ours, theirs)))),
    );
  const heading = h(
    "tr",
    null,
    ["Entity", "Field", ...sides.map(({ name }) => name)].map((text) => h("th", null, text)),
  );
  const set = (label, text) => {
    if (label === "code") return h("pre", { class: "mono" }, text);
    return ["reproduce", "source", "perhaps"].includes(label) ? h("code", null, text) : prose(text);
  };
  const words = lines.map(([label, text]) => [label, set(label, text)]);
  const some = (number, one, many) => `${count(number)} ${number === 1 ? one : many}`;
  const entities = ids.length ? `, in ${some(ids.length, "entity", "entities")}` : "";
  if (total) words.unshift(["differing", some(total, "field", "fields") + entities]);
  const rest =
    total > differences.length && `These are the first ${count(differences.length)}. Select any entity to see its own.`;
  const remark = total
    ? rest
    : is_compared
      ? "No field differs."
      : "The fields cannot be compared without both states.";
  show(
    pane,
    h("div", { class: "words" }, h("h2", null, prose(headline)), facts(words)),
    h(
      "div",
      { class: "rows" },
      total > 0 &&
        h("table", { class: "differences" }, h("thead", null, heading), h("tbody", null, differences.map(row))),
      remark && h("p", { class: "faint" }, remark),
    ),
  );
  pane.hidden = false;
  onClick(pane, "tr[data-path]", (clicked) => {
    pane.querySelector("[aria-current]")?.removeAttribute("aria-current");
    clicked.setAttribute("aria-current", "true");
    lead(clicked.dataset.id ?? null, clicked.dataset.path);
  });
}
