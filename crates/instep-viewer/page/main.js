// Puts the page together.

import { bindActions } from "./actions.js";
import { bindAddress } from "./address.js";
import { $, h, show } from "./dom.js";
import { bindEntities } from "./entities.js";
import { bindFinding } from "./finding.js";
import { Inspector } from "./inspector.js";
import { MapView } from "./map.js";
import { Player } from "./player.js";
import { bindStatus } from "./status.js";
import { bindTimeline } from "./timeline.js";
import { fetchAbout } from "./wire.js";

const about = await fetchAbout().catch((error) => {
  show($("#notices"), h("p", { class: "notice" }, "To see the file, open the whole address that `view` printed."));
  throw error;
});
const player = new Player(about);
const map = new MapView(player);
const inspector = new Inspector(player, select);

/** Selects an entity from anywhere but the map, which then goes to it. */
function select(id) {
  map.reveal(id);
  player.want({ id });
}

bindStatus(player);
bindTimeline(player);
bindEntities(player, select);
bindActions(player, map);
bindFinding(player, (id, path) => {
  inspector.lead(id, path);
  player.seek(player.about.evidence.tick);
  if (id !== null) select(id);
});
bindAddress(player, select);
