// The list of entities, which stands in for the map where there is none.

import { $, count, h, idLink, onClick, show } from "./dom.js";

export function bindEntities(player, select) {
  const pane = $("#entities");
  onClick(pane, "tr[data-id]", (row) => select(row.dataset.id));
  onClick(pane, "button", (button) => player.want({ from: Number(button.value) }));
  pane.addEventListener("change", (event) => player.want({ list: event.target.value, from: 0 }));
  player.on("change", () => {
    const list = player.side?.list;
    pane.hidden = !list;
    if (!list) return;
    const { counts, total, from, page, rows } = list;
    const option = ([key, entities]) => h("option", { value: key }, `${key} (${count(entities)})`);
    const turn = (label, text, value, disabled) => h("button", { "aria-label": label, value, disabled }, text);
    const row = ({ id, components }) =>
      h(
        "tr",
        { "data-id": id, "aria-current": String(id === player.request.id) },
        h("td", null, idLink(id)),
        h(
          "td",
          null,
          components.map(([key, text]) => [h("b", null, key), ` ${text} `]),
        ),
      );
    show(
      pane,
      h(
        "nav",
        null,
        h("select", { "aria-label": "Component" }, h("option", { value: "" }, "All entities"), counts.map(option)),
        h(
          "span",
          { class: "faint" },
          rows.length ? `${count(from + 1)}–${count(from + rows.length)} of ${count(total)}` : "none",
        ),
        h(
          "span",
          { class: "choice" },
          turn("Previous page", "‹", Math.max(from - page, 0), from === 0),
          turn("Next page", "›", from + page, from + page >= total),
        ),
      ),
      h(
        "div",
        { class: "rows" },
        h(
          "table",
          null,
          h("thead", null, h("tr", null, h("th", null, "Id"), h("th", null, "Components"))),
          h("tbody", null, rows.map(row)),
        ),
      ),
    );
    pane.querySelector("select").value = player.request.list ?? "";
  });
}
