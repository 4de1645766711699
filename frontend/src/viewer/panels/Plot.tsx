import { useState } from "preact/hooks";

const WIDTH = 300;
const HEIGHT = 96;

interface PlotProps {
  label: string;
  /** How many points there are, evenly spaced. */
  length: number;
  amount(index: number): number;
  /** The point that is read out while the pointer is elsewhere, or else the highest. */
  marked?: number;
  describe(index: number): string;
  ends: [string, string];
  onPick(index: number): void;
}

export function Plot({ label, length, amount, marked, describe, ends, onPick }: PlotProps) {
  const [hovered, setHovered] = useState<number>();
  const last = Math.max(length - 1, 1);

  // Of the points that share a column of pixels, the highest is drawn, so that no peak is lost.
  const highest: number[] = [];
  for (let index = 0; index < length; index++) {
    const column = Math.round((WIDTH * index) / last);
    if (highest[column] === undefined || amount(index) > amount(highest[column])) highest[column] = index;
  }
  const peak = highest.reduce((best, index) => (amount(index) > amount(best) ? index : best), 0);
  const point = (index: number) => [
    (WIDTH * index) / last,
    HEIGHT - ((HEIGHT - 6) * amount(index)) / (amount(peak) || 1),
  ];
  const line = Object.values(highest)
    .map((index) => point(index).map((at) => at.toFixed(1)))
    .join(" ");
  const indexAt = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    return highest[Math.round(share * WIDTH)] ?? Math.min(Math.round(share * last), length - 1);
  };
  const shown = Math.min(hovered ?? marked ?? peak, length - 1);
  const [x, y] = point(shown);
  return (
    <figure class="plot">
      <output>{describe(shown)}</output>
      <button
        type="button"
        aria-label={label}
        onPointerMove={(event) => setHovered(indexAt(event))}
        onPointerLeave={() => setHovered(undefined)}
        onClick={() => onPick(shown)}
      >
        <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} aria-hidden="true">
          <polygon points={`0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}`} />
          <polyline points={line} />
          <circle cx={x} cy={y} r={3} />
        </svg>
      </button>
      <figcaption>
        <span>{ends[0]}</span>
        <span>{ends[1]}</span>
      </figcaption>
    </figure>
  );
}
