// Instantiates the prelude's accumulators behind cpu::Accumulator.
#pragma once

#include <new>

#include "kernels/cpu/loops/element_types.h"
#include "kernels/cpu/prelude/reduce.h"

namespace brazen::prelude {
namespace {

using Start = cpu::Accumulator::Start;

// Each of these holds one accumulator, and knows how it is constructed.

template <class Kind, class Combiner, class T>
struct PlainRow {
  Kind held{identity_of<Combiner, T>()};
  explicit PlainRow(const Start& /*start*/) {}
};

template <class Combiner, class T>
struct OrderedRow {
  RowMemory<T> memory;
  OrderedRowReduce<Combiner, T> held;
  explicit OrderedRow(const Start& start)
      : held(identity_of<Combiner, T>(), memory, start.terms, start.length) {}
};

template <class Combiner, class T>
struct PlainColumns {
  ColumnReduce<Combiner, T> held;
  explicit PlainColumns(const Start& start)
      : held(identity_of<Combiner, T>(), static_cast<Scratch<T>*>(start.memory), start.width) {}
};

template <class Combiner, class T, bool kTermsAreBlocks>
struct OrderedColumns {
  OrderedColumnReduce<Combiner, T, kTermsAreBlocks> held;
  explicit OrderedColumns(const Start& start)
      : held(identity_of<Combiner, T>(), static_cast<T*>(start.memory), start.width, start.pitch,
             start.terms, start.length) {}
};

template <class Combiner, class T, class I>
struct SearchedColumns {
  ColumnSearch<Combiner, T, I> held;
  explicit SearchedColumns(const Start& start)
      : held(identity_of<Combiner, T>(), static_cast<I*>(start.memory), start.width, start.pitch) {}
};

template <class State, class T, class Result>
struct Calls {
  static constexpr bool kIsRow = requires(State state) { state.held.result(); };

  static void begin(void* state, const Start& start) { new (state) State(start); }

  static void add(void* state, i64 count, const void* terms, bool is_uniform, i64 position,
                  i64 column) {
    auto& kept = static_cast<State*>(state)->held;
    auto held = kept;  // so that it lives in registers
    Reader<T> reader(terms, is_uniform);
    for_each_vector<true>(
        count, BRAZEN_STEP(at, live) {
          kIsRow ? held.add(reader.next(live), position + at, live)
                 : held.add(reader.next(live), position, column + at);
        });
    if constexpr (kIsRow) new (&kept) auto(held);
  }

  static void end_term(void* state, i64 position) {
    static_cast<State*>(state)->held.end_term(position);
  }

  static void read(const void* state, void* result, i64 count, i64 column) {
    const auto& held = static_cast<const State*>(state)->held;
    if constexpr (kIsRow) {
      store(static_cast<Result*>(result), held.result(), 1);
    } else {
      for_each_vector<false>(
          count, BRAZEN_STEP(at, live) {
            store(static_cast<Result*>(result) + at, held.result(column + at), live);
          });
    }
  }

  static constexpr cpu::Accumulator all() {
    cpu::Accumulator calls{sizeof(State), begin, add, nullptr, read};
    if constexpr (requires(State state) { state.held.end_term(0); }) calls.end_term = end_term;
    return calls;
  }
};

template <class State, class T, class Result = T>
constexpr cpu::Accumulator kCalls = Calls<State, T, Result>::all();

struct AccumulatorEntries {
  cpu::Accumulator* rows;
  cpu::Accumulator* columns;
};

template <class Combiner, class T>
void add_reduction(AccumulatorEntries entries) {
  if constexpr (kIsReal<T> && (__is_same(Combiner, Add) || __is_same(Combiner, Multiply))) {
    entries.rows[0] = kCalls<OrderedRow<Combiner, T>, T>;
    entries.columns[0] = kCalls<OrderedColumns<Combiner, T, false>, T>;
    entries.columns[1] = kCalls<OrderedColumns<Combiner, T, true>, T>;
  } else {
    entries.rows[0] = kCalls<PlainRow<RowReduce<Combiner, T>, Combiner, T>, T>;
    entries.columns[0] = kCalls<PlainColumns<Combiner, T>, T>;
  }
}

template <class Combiner, class T, class I>
void add_search(AccumulatorEntries entries) {
  if constexpr (kIsBuiltHere<T, I>) {
    entries.rows[sizeof(I) / 8] = kCalls<PlainRow<RowSearch<Combiner, T, I>, Combiner, T>, T, I>;
    entries.columns[sizeof(I) / 8] = kCalls<SearchedColumns<Combiner, T, I>, T, I>;
  }
}

inline void add_accumulators(cpu::LoopTable& table) {
  for_each_type([&]<class T>(int place) {
    const auto of = [&](Op reduction) {
      const int op = int(reduction) - int(Op::sum);
      return AccumulatorEntries{table.rows[op][place], table.columns[op][place]};
    };
    if constexpr (__is_same(T, b8) && kIsBuiltHere<T>) {
      add_reduction<Any, T>(of(Op::max));
      add_reduction<All, T>(of(Op::min));
    } else if constexpr (kIsNumber<T>) {
      if constexpr (kIsBuiltHere<T>) {
        add_reduction<Add, T>(of(Op::sum));
        add_reduction<Multiply, T>(of(Op::prod));
        add_reduction<Maximum, T>(of(Op::max));
        add_reduction<Minimum, T>(of(Op::min));
      }
      add_search<Maximum, T, i32>(of(Op::argmax));
      add_search<Maximum, T, i64>(of(Op::argmax));
      add_search<Minimum, T, i32>(of(Op::argmin));
      add_search<Minimum, T, i64>(of(Op::argmin));
    }
  });
}

}  // namespace
}  // namespace brazen::prelude
