// Steps of the golden angle keep any number of classes apart.
export const colourOf = (classes, name, opacity = 1) =>
  `oklch(0.6 0.19 ${(255 + 137.5 * Math.max(classes.indexOf(name), 0)) % 360} / ${opacity})`;
