// The screens, grouped as in the navigation. One without a title is reached from its `parent`.
// One with `when` is only for some kinds of question. In a project of several, a screen shows one
// question, unless it is `about` the "whole" project, or about "either". One that `isOutside` has
// no project.

import { start } from "./core/page.js";
import { kindOf } from "./kinds/index.js";
import * as annotators from "./views/annotators.js";
import * as classes from "./views/classes.js";
import * as connection from "./views/connection.js";
import * as disputes from "./views/disputes.js";
import * as downloads from "./views/downloads.js";
import * as goldHistory from "./views/gold_history.js";
import * as keptLabels from "./views/kept_labels.js";
import * as keys from "./views/keys.js";
import * as models from "./views/models.js";
import * as newProject from "./views/new_project.js";
import * as overview from "./views/overview.js";
import * as project from "./views/project.js";
import * as ranking from "./views/ranking.js";
import * as releases from "./views/releases.js";
import * as review from "./views/review.js";
import * as spotCheckFindings from "./views/spot_check_findings.js";
import * as spotChecks from "./views/spot_checks.js";
import * as summary from "./views/summary.js";
import * as task from "./views/task.js";
import * as upload from "./views/upload.js";
import * as webhooks from "./views/webhooks.js";

const called = (noun) => (kind) => kind.nouns?.[0] === noun;

const screens = [
  { group: "Overview", name: "overview", title: "Overview", view: overview, about: "either" },
  {
    group: "Overview",
    name: "ranking",
    title: "Ranking",
    view: ranking,
    when: (kind) => kind.ranks,
  },
  {
    group: "Overview",
    name: "summary",
    title: "Summary",
    view: summary,
    when: (kind) => kind.summarises,
  },
  { group: "Review", name: "review", title: "Review", view: review, about: "either" },
  { group: "Tasks", name: "disputes", title: "Disputes", view: disputes },
  { group: "Tasks", name: "kept", title: "Kept labels", view: keptLabels },
  { group: "Tasks", name: "task", title: "Look up", view: task },
  { group: "Tasks", name: "history", title: "Gold history", view: goldHistory },
  { group: "Tasks", name: "upload", title: "Upload", view: upload, about: "either" },
  {
    group: "Annotators",
    name: "annotators",
    title: "Annotators",
    view: annotators,
    about: "either",
  },
  { group: "Delivery", name: "spot-checks", title: "Spot checks", view: spotChecks },
  { group: "Delivery", name: "findings", parent: "spot-checks", view: spotCheckFindings },
  { group: "Delivery", name: "releases", title: "Releases", view: releases, about: "either" },
  { group: "Delivery", name: "downloads", title: "Downloads", view: downloads },
  { group: "Setup", name: "models", title: "Models", view: models },
  { group: "Setup", name: "classes", title: "Classes", view: classes, when: called("class") },
  { group: "Setup", name: "tags", title: "Tags", view: classes, when: called("tag") },
  { group: "Setup", name: "webhooks", title: "Webhooks", view: webhooks },
  { group: "Setup", name: "connection", title: "Label Studio", view: connection, about: "whole" },
  { group: "Setup", name: "keys", title: "Keys", view: keys, about: "whole" },
  { group: "Setup", name: "project", title: "Project", view: project, about: "whole" },
  { group: "New project", name: "new", view: newProject, isOutside: true },
];

start(screens, kindOf);
