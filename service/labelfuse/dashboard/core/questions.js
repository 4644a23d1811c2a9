// A project's questions, and which of them a screen is about.

// Each looks like a project that asks only that. A plain project is its own one question.
export function questionsOf(project) {
  const named = Object.values(project.questions ?? {}).sort((one, other) => one.id - other.id);
  return named.length > 1 ? named.map((one) => ({ ...one, name: project.name })) : [project];
}

export const hasSeveral = (project) => questionsOf(project).length > 1;

// What a screen can be about, its default first. The `project` among them stands for all at once.
export function subjectsOf(screen, project, kindOf) {
  const suited = questionsOf(project).filter((one) => screen.when?.(kindOf(one)) ?? true);
  if (!hasSeveral(project) || !screen.about) return suited;
  return screen.about === "whole" ? [project] : [project, ...suited];
}

// How an address and a request name one of those. The whole project needs no name.
export const nameIn = (project, subject) => (subject === project ? undefined : subject.question);
