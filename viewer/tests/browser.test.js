// One process, so that one browser and one demo serve all tests.

import "./summary.js";
import "./timeline.js";
import "./navigation.js";
import "./notes.js";
import "./events.js";
import "./code.js";
import "./edited.js";
import "./other-pages.js";
import "./run.js";
import "./profile.js";
import "./released.js";
