import { useMemo } from "preact/hooks";
import { alone } from "../program/nearest";
import type { SizeSymbol } from "../program/program";
import type { Props } from "./common";

export function sliderRange({ low, high, divisor, remainder }: SizeSymbol, start: number, size: number) {
  const least = high === 1 ? 0 : Math.max(low ?? 0, 1);
  const reach = 2 ** Math.ceil(Math.log2(Math.max(4 * start, size, start > 1 ? 128 : 32)));
  return { min: Math.ceil((least - remainder) / divisor) * divisor + remainder, max: Math.min(high ?? reach, reach) };
}

/** With `leads`, it also sets the sizes that go with its own. */
export function SizeControl({ session, symbol, leads }: Props & { symbol: SizeSymbol; leads?: boolean }) {
  const { sizing, graph } = session;
  const { name, divisor, low, high } = symbol;
  const size = sizing.sizes.value.get(name);
  const moved = useMemo(() => (leads ? sizing.leader(name) : alone(name)), [name, leads]);
  const names = useMemo(() => [...moved(size ?? 1).keys()], [moved]);
  const hue = `var(--${graph.symbols.hue(name) ?? "text-muted"})`;
  const set = ({ currentTarget: field }: { currentTarget: HTMLInputElement }) => {
    if (Number.isSafeInteger(field.valueAsNumber) && field.checkValidity()) sizing.choose(moved(field.valueAsNumber));
    else if (field.value === "" && symbol.origin === "data") sizing.choose([[name, undefined]]);
  };
  return (
    <div class="size-control" style={{ "--accent": hue }}>
      <span class="symbol" title={names.join(", ")}>
        {graph.symbols.shortened(name)}
      </span>
      {names.length > 1 && (
        <span class="muted" title={`Also sets ${names.slice(1).join(", ")}. Under Inputs, each has its own slider.`}>
          +{names.length - 1}
        </span>
      )}
      <input
        type="number"
        aria-label={name}
        placeholder="any"
        value={size ?? ""}
        min={low ?? undefined}
        max={high ?? undefined}
        step={divisor}
        onInput={set}
      />
      <input
        type="range"
        aria-label={`${name} slider`}
        {...sliderRange(symbol, sizing.start.get(name) ?? 128, size ?? 0)}
        step={divisor}
        value={size ?? 0}
        onInput={set}
      />
    </div>
  );
}
