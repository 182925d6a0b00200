// Puts the page together.

import { bindActions } from "./actions.js";
import { bindAddress, go } from "./address.js";
import { $, h, onClick, prose, show } from "./dom.js";
import { bindEntities } from "./entities.js";
import { bindEvents } from "./events.js";
import { bindFinding } from "./finding.js";
import { bindGraphs } from "./graphs.js";
import { Index } from "./index.js";
import { Inspector } from "./inspector.js";
import { Life } from "./life.js";
import { bindLinks } from "./links.js";
import { MapView } from "./map.js";
import { Player } from "./player.js";
import { bindResult } from "./result.js";
import { bindStatus } from "./status.js";
import { bindTimeline } from "./timeline.js";
import { fetchJson } from "./wire.js";

const about = await fetchJson("about").catch((error) => {
  show(
    $("#notices"),
    h("p", { class: "notice" }, prose("To see the file, open the whole address that `view` printed.")),
  );
  throw error;
});
const player = new Player(about);
const readAddress = bindAddress(player, (id) => map.reveal(id));
const index = new Index(player);
const life = new Life(player);
const map = new MapView(player, life);
const inspector = new Inspector(player, select);

/** Selects an entity from anywhere but the map, which then goes to it. */
function select(id, tick) {
  map.reveal(id);
  go({ id, tick });
}

onClick(document, ".fold", (button) => button.parentElement.classList.toggle("folded"));
bindLinks(player, select);
bindStatus(player, index);
bindTimeline(player);
bindGraphs(player, index);
bindResult(player, index);
bindEvents(player, index);
bindEntities(player, select);
bindActions(player, map, index);
bindFinding(player, (id, path) => {
  const { tick } = about.evidence;
  life.close();
  if (id === null) go({ tick });
  else select(id, tick);
  inspector.lead(id, path);
});
readAddress();
