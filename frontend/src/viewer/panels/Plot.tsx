import { useState } from "preact/hooks";

const WIDTH = 300;
const HEIGHT = 96;

interface PlotProps {
  label: string;
  /** Evenly spaced. */
  amounts: number[];
  /** The point that is read out while the pointer is elsewhere. */
  marked: number;
  describe(index: number): string;
  ends: [string, string];
  onPick(index: number): void;
}

export function Plot({ label, amounts, marked, describe, ends, onPick }: PlotProps) {
  const [hovered, setHovered] = useState<number>();
  const last = Math.max(amounts.length - 1, 1);
  const most = amounts.reduce((a, b) => Math.max(a, b), 0) || 1;
  const point = (index: number) => [(WIDTH * index) / last, HEIGHT - ((HEIGHT - 6) * amounts[index]) / most];

  // Of the points that share a column of pixels, the highest is drawn, so that no peak is lost.
  const highest: number[] = [];
  for (let index = 0; index < amounts.length; index++) {
    const column = Math.round((WIDTH * index) / last);
    if (amounts[index] >= amounts[highest[column] ?? index]) highest[column] = index;
  }
  const line = Object.values(highest)
    .map((index) => point(index).map((at) => at.toFixed(1)))
    .join(" ");
  const indexAt = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    return highest[Math.round(share * WIDTH)] ?? Math.min(Math.round(share * last), amounts.length - 1);
  };
  const shown = Math.min(hovered ?? marked, amounts.length - 1);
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
