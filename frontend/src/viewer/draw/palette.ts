/** The style sheet's colours, resolved for the canvas in the current theme. */
export type Palette = (token: string) => string;

export function readPalette(within: Element): Palette {
  const colours = new Map<string, string>();
  return (token) => {
    let colour = colours.get(token);
    if (!colour) {
      const probe = within.appendChild(document.createElement("span"));
      probe.style.color = `var(--${token}, var(--family-other))`;
      colour = getComputedStyle(probe).color;
      probe.remove();
      colours.set(token, colour);
    }
    return colour;
  };
}
