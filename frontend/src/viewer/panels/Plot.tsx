import { useMemo, useState } from "preact/hooks";

const WIDTH = 300;
const HEIGHT = 96;

interface PlotProps {
  label: string;
  /** How many points there are, evenly spaced. */
  length: number;
  amount(index: number): number;
  /** Points with the same key have the same amount, so only one in each column of pixels need be looked at. */
  keys?: number[];
  /** The point that is read out while the pointer is elsewhere, or else the highest. */
  marked?: number;
  describe(index: number): string;
  ends: [string, string];
  onPick(index: number): void;
}

export function Plot({ label, length, amount, keys, marked, describe, ends, onPick }: PlotProps) {
  const [hovered, setHovered] = useState<number>();
  const last = Math.max(length - 1, 1);

  // Of the points that share a column of pixels, the highest is drawn, so that no peak is lost.
  const columns = useMemo(() => {
    const found: Map<number, number>[] = [];
    for (let index = 0; index < length; index++) {
      const [column, key] = [Math.round((WIDTH * index) / last), keys?.[index] ?? index];
      found[column] ??= new Map();
      if (!found[column].has(key)) found[column].set(key, index);
    }
    return found.map((points) => [...points.values()]);
  }, [length, keys]);
  const higher = (best: number, index: number) => (amount(index) > amount(best) ? index : best);
  const highest = columns.map((points) => points.reduce(higher));
  const peak = highest.reduce(higher, 0);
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
