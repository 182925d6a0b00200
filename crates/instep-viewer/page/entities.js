// The list of entities and its search. It stands in for the map where there is none.

import { go } from "./address.js";
import { $, count, h, onClick, pager, prose, show } from "./dom.js";
import { idLink } from "./links.js";

const HINT =
  "A search is such as `soldier.health < 20`, `team = 1 and kind = archer`, `name ~ part`, or a value alone.";

export function bindEntities(player, select) {
  const [pane, listed, component, input] = ["#entities", "#listed", "#search select", "#search input"].map($);
  const differing = new Set(player.about.evidence?.ids.map(String));
  const narrow = (changes) => {
    listed.querySelector(".rows")?.scrollTo(0, 0);
    go({ from: 0, ...changes });
  };
  onClick(listed, "tr[data-id]", (row) => select(row.dataset.id));
  onClick(listed, "[data-from]", ({ dataset }) => narrow({ from: Number(dataset.from) }));
  onClick(listed, ".only", () => narrow({ differing: !player.request.differing }));
  component.addEventListener("change", () => narrow({ list: component.value }));
  input.addEventListener("input", () => input.value || narrow({ find: "" }));
  $("#search").addEventListener("submit", (event) => {
    event.preventDefault();
    narrow({ find: input.value.trim() });
  });

  const named = ([name, text]) => [h("b", null, name), ` ${text} `];
  const row = ({ id, found, components }) =>
    h(
      "tr",
      { "data-id": id, "aria-current": String(id === player.request.id), class: differing.has(id) && "differs" },
      h("td", null, idLink(id), differing.has(id) && h("mark", { title: "It differs" }, " ◆")),
      h(
        "td",
        null,
        found.map((field) => h("span", { class: "found" }, named(field))),
        components.map(named),
      ),
    );
  let find = null;
  player.on("change", () => {
    const [list, { request }] = [player.side?.list, player];
    if (find !== request.find) input.value = find = request.find;
    pane.hidden = !list;
    if (!list) return;
    const option = ([key, entities]) => h("option", { value: key }, `${key} (${count(entities)})`);
    show(component, h("option", { value: "" }, "All entities"), list.counts.map(option));
    component.value = request.list ?? "";
    const only = h(
      "button",
      { class: "only", "aria-pressed": String(request.differing) },
      `Only the ${count(differing.size)} that differ`,
    );
    const heading = h("tr", null, h("th", null, "Id"), h("th", null, "Components"));
    show(
      listed,
      h("nav", null, pager(list), differing.size > 0 && only),
      h(
        "div",
        { class: "rows" },
        h("table", null, h("thead", null, heading), h("tbody", null, list.rows.map(row))),
        list.problem && h("p", { class: "warning" }, list.problem),
        find !== "" && !list.total && h("p", { class: "faint" }, prose(HINT)),
      ),
    );
  });
}
