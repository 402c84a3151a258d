// Grows a random program. Each program draws its own few types, so that values of a type meet often.
#include <algorithm>
#include <cmath>

#include "tests/fuzz/program.hpp"
#include "utests/harness/data.hpp"

namespace cruller::fuzz {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;
using Space = Array::Space;

constexpr size_t kDeepestLoops = 3;
constexpr int kDeepestBlock = 4;

// What an expression may read: what is the same for the whole group, also Uniform variables, or anything.
enum class Reach { GroupWide, Uniform, Any };

// What encloses a statement.
struct Scope {
  int depth = 0;
  size_t loops = 0;
  bool converged = false;
  bool can_break = false;
  bool can_continue = false;
  std::vector<std::pair<size_t, bool>> labels;  // Each with whether it lies behind.
};

class Generator {
 public:
  Generator(uint64_t seed, const Features& features)
      : random_(~seed * 0xD1342543DE82EF95), features_(features) {
    program_.seed = seed;
  }

  Program run() {
    static constexpr size_t kGroupSizes[] = {1, 7, 16, 23, 32, 42, 50, 64};
    program_.group_size = pick(kGroupSizes);
    choose_types();
    declare_variables();
    declare_arrays();
    has_barriers_ = chance(2);
    for (size_t index = 0; index < program_.variables.size(); ++index) {
      const Variable& variable = program_.variables[index];
      if (variable.kind == Variable::Kind::Varying && !chance(4)) {
        program_.body.push_back({S::Assign, index, 0, {varied(variable.type)}});
      } else if (variable.kind >= Variable::Kind::Uniform) {
        program_.body.push_back(assign(index, 1));
      }
    }
    for (budget_ = 6 + random_.below(24); budget_ > 0;)
      program_.body.push_back(statement({.converged = has_barriers_}));
    observe();
    return program_;
  }

 private:
  bool chance(uint64_t one_in) { return random_.below(one_in) == 0; }
  template <class Choices>
  auto pick(const Choices& choices) -> std::remove_cvref_t<decltype(choices[0])> {
    return choices[random_.below(std::size(choices))];
  }
  // A random element that `fits`, by its index, or the size if there is none.
  size_t find(const auto& choices, const auto& fits) {
    std::vector<size_t> fitting;
    for (size_t i = 0; i < choices.size(); ++i) {
      if (fits(choices[i])) fitting.push_back(i);
    }
    return fitting.empty() ? choices.size() : pick(fitting);
  }

  Scalar any_integer() { return static_cast<Scalar>(random_.below(kIntegerScalars)); }

  void choose_types() {
    static constexpr uint8_t kWidths[] = {2, 2, 3, 4, 4, 8};
    types_ = {kUInt};
    for (size_t count = 2 + random_.below(3); count > 0; --count) {
      const Scalar scalar = !features_.reals.empty() && chance(4) ? pick(features_.reals) : any_integer();
      types_.push_back({scalar, chance(5) ? pick(kWidths) : uint8_t{1}});
    }
  }

  // Random bits, or a value at an edge of the type.
  Lane lane(Type type) {
    if (type.is_real()) {
      if (chance(3)) return from_real(type, static_cast<int>(random_.below(9)) - 4);
      const double fraction = random_.between(-1, 1);
      return from_real(type, std::ldexp(fraction, static_cast<int>(random_.below(16)) - 4));
    }
    const Lane power = Lane{1} << random_.below(type.bits());
    return wrap(type, pick(std::array<Lane, 6>{random_.below(17) - 8, power, power - 1, -power,
                                               random_.bits(), random_.bits()}));
  }

  Value value(Type type) {
    Value result{};
    std::generate_n(result.begin(), type.width, [&] { return lane(type); });
    return result;
  }

  void declare_variables() {
    const auto declare = [&](Variable::Kind kind, size_t count) {
      for (; count > 0; --count) {
        const Type type = kind == Variable::Kind::Counter ? kUInt : pick(types_);
        program_.variables.push_back({kind, type, value(type)});
      }
    };
    declare(Variable::Kind::Counter, kDeepestLoops);
    declare(Variable::Kind::Argument, 1 + random_.below(3));
    declare(Variable::Kind::Uniform, 1 + random_.below(3));
    declare(Variable::Kind::Varying, chance(16) ? 30 : 2 + random_.below(5));
  }

  void declare_array(Space space, Type type, size_t length, bool has_twin) {
    Array array{space, type, length, has_twin};
    if (space >= Space::Global)
      array.initial.resize(length * (space == Space::Global ? kGroups * program_.group_size : 1));
    for (Value& element : array.initial) element = value(type);
    program_.arrays.push_back(array);
  }

  void declare_arrays() {
    for (const Space space :
         {Space::Private, Space::Local, Space::Global, Space::Input, Space::Input, Space::Constant}) {
      if (space != Space::Input && chance(3)) continue;
      const Type type = pick(types_);
      const size_t length = 1 + random_.below(space == Space::Local ? 3 : space == Space::Input ? 200 : 9);
      const bool twins = chance(3);
      declare_array(space, type, length, twins);
      if (twins) declare_array(space, type, length, false);
    }
    declare_array(Space::Counters, kUInt, 3, false);
  }

  static Expression constant(Type type, Lane bits) { return {E::Constant, type, 0, bits}; }

  Expression swizzle(Expression vector, uint8_t width) {
    uint64_t lanes = 0;
    for (size_t k = 0; k < width; ++k) lanes = lanes << 4 | random_.below(vector.type.width);
    return {E::Swizzle, {vector.type.scalar, width}, 0, lanes, {vector}};
  }

  // `from`, made to have the type.
  Expression cast(Expression from, Type type) {
    if (from.type.width > 1 && from.type.width != type.width) from = swizzle(from, type.width);
    if (from.type.scalar != type.scalar) from = {E::Convert, {type.scalar, from.type.width}, 0, 0, {from}};
    if (from.type.width != type.width) from = {E::Compose, type, 0, 0, {from}};
    return from;
  }

  Expression element(size_t index, Reach reach, int depth) {
    const Array& array = program_.arrays[index];
    Expression load{E::Load, array.type, index, 0, {expression(kUInt, reach, depth - 1)}};
    if (array.has_twin && chance(2)) load.operands.push_back(condition(reach, 0));
    return load;
  }

  Expression leaf(Type type, Reach reach) {
    if (chance(7)) return constant(type, lane(type));
    if (chance(7)) {
      return cast(
          {E::Query, kUInt, random_.below(reach == Reach::Any ? std::size(kQueries) : kGroupWideQueries)},
          type);
    }
    const auto last = reach == Reach::Any       ? Variable::Kind::Varying
                      : reach == Reach::Uniform ? Variable::Kind::Uniform
                                                : Variable::Kind::Argument;
    const auto first = reach == Reach::Any && !chance(4) ? Variable::Kind::Varying : Variable::Kind::Argument;
    const size_t index =
        find(program_.variables, [&](const Variable& v) { return v.kind >= first && v.kind <= last; });
    return cast({E::Variable, program_.variables[index].type, index}, type);
  }

  Expression apply(E kind, Type type, Reach reach, int depth) {
    const auto table = kind == E::Compare ? comparisons() : operators();
    const size_t index =
        find(table, [&](const Operator& o) { return type.is_real() ? o.on_reals : o.on_integers; });
    Expression result{kind, kind == E::Compare ? kInt : type, index};
    for (size_t k = 0; k < table[index].operands; ++k)
      result.operands.push_back(expression(type, reach, depth - 1));
    return result;
  }

  Expression condition(Reach reach, int depth) {
    return apply(E::Compare, pick(types_).lane(), reach, depth);
  }

  Expression reinterpret(Type type, Reach reach, int depth) {
    Type from{any_integer()};
    const size_t width = type.bytes() / from.bytes();
    if (type.is_real() || type.width == 3 || width == 0 || width > Value().size()) return leaf(type, reach);
    from.width = width;
    return {E::Reinterpret, type, 0, 0, {expression(from, reach, depth - 1)}};
  }

  Expression expression(Type type, Reach reach, int depth) {
    if (reach == Reach::Any && chance(10)) reach = Reach::Uniform;
    if (depth <= 0) return leaf(type, reach);
    switch (random_.below(16)) {
      case 0: return leaf(type, reach);
      case 1: return cast(expression(pick(types_), reach, depth), type);
      case 2: return cast(expression({any_integer()}, reach, depth - 1), type);
      case 3: return cast(condition(reach, depth), type);
      case 4: return reinterpret(type, reach, depth);
      case 5:
        return {E::Choose,
                type,
                0,
                0,
                {condition(reach, depth - 1), expression(type, reach, depth - 1),
                 expression(type, reach, depth - 1)}};
      case 6:
      case 7:
      case 8: {
        const size_t index = find(program_.arrays, [&](const Array& array) {
          return array.space != Space::Counters && (reach == Reach::Any || !array.is_per_item());
        });
        return cast(element(index, reach, depth), type);
      }
      case 9:
        if (type.width > 1) {
          Expression vector{E::Compose, type};
          for (size_t k = 0; k < type.width; ++k) vector.operands.push_back(leaf(type.lane(), reach));
          return vector;
        }
        [[fallthrough]];
      default: return apply(E::Operator, type, reach, depth);
    }
  }

  Expression add(const Expression& a, const Expression& b) {
    const std::string_view text = a.type.is_real() ? "{0} + {1}" : "{u0} + {u1}";
    return {
        E::Operator, a.type, find(operators(), [&](const Operator& o) { return o.text == text; }), 0, {a, b}};
  }

  Statement assign(size_t index, int depth) {
    const Variable& variable = program_.variables[index];
    const Reach reach = variable.kind == Variable::Kind::Uniform ? Reach::Uniform : Reach::Any;
    const Type type = variable.type;
    if (type.width > 1 && chance(3)) {
      return {S::AssignLane, index, random_.below(type.width), {expression(type.lane(), reach, depth)}};
    }
    Expression result = expression(type, reach, depth);
    // Most assignments keep something of the old value, so that an early fault reaches the output.
    if (!chance(3)) result = add({E::Variable, type, index}, result);
    return {S::Assign, index, 0, {result}};
  }

  // A value from memory that differs between items.
  Expression varied(Type type) {
    const size_t index =
        find(program_.arrays, [](const Array& array) { return array.space == Space::Input; });
    const Expression place =
        add({E::Query, kUInt, std::size(kQueries) - 1}, constant(kUInt, random_.below(100)));
    return cast({E::Load, program_.arrays[index].type, index, 0, {place}}, type);
  }

  Statement store(S kind) {
    const size_t index = find(program_.arrays, [&](const Array& array) {
      return kind == S::Store ? array.is_per_item() : array.space == Space::Counters;
    });
    if (index == program_.arrays.size()) return any_assignment();
    return {
        kind, 0, 0, {element(index, Reach::Any, 2), expression(program_.arrays[index].type, Reach::Any, 2)}};
  }

  Statement any_assignment() {
    const size_t index =
        find(program_.variables, [](const Variable& v) { return v.kind >= Variable::Kind::Uniform; });
    return assign(index, 1 + random_.below(3));
  }

  Block block(Scope scope) {
    ++scope.depth;
    Block result(1 + random_.below(3));
    for (Statement& next : result) next = statement(scope);
    return result;
  }

  Statement jump(const Scope& scope) {
    std::vector<Statement> choices;
    if (scope.can_break) choices.push_back({S::Break});
    if (scope.can_continue) choices.push_back({S::Continue});
    for (const auto& [label, behind] : scope.labels) {
      const Statement go{S::Goto, 0, label, {condition(Reach::Any, 1)}};
      Block fork = {go};
      if (chance(2)) fork.push_back({S::Goto, 0, pick(scope.labels).first, {constant(kInt, 1)}});
      choices.push_back(behind ? Statement{S::Fuelled, 0, 0, {}, {fork}} : go);
    }
    if (!has_barriers_ && chance(8)) choices.push_back({S::Return});
    if (choices.empty()) return any_assignment();
    Statement result = pick(choices);
    if (result.kind > S::Goto) result.operands = {condition(Reach::Any, 1)};
    return result;
  }

  // An if or a loop. No jump leaves a collective one, because no jump encloses one.
  Statement branch(S kind, Scope scope) {
    scope.converged = scope.converged && chance(2);
    const Reach reach = scope.converged ? Reach::GroupWide : chance(4) ? Reach::Uniform : Reach::Any;
    Statement result{.kind = kind, .collective = scope.converged};
    if (kind == S::If) {
      result.operands = {condition(reach, 2)};
      result.blocks = {block(scope), chance(2) ? block(scope) : Block()};
    } else {
      result.index = scope.loops++;
      result.operands = {expression(kUInt, reach, 1)};
      scope.can_break = scope.can_continue = !scope.converged;
      result.blocks = {block(scope)};
    }
    return result;
  }

  Statement cases(Scope scope) {
    scope.converged = false;
    scope.can_break = true;
    Statement result{S::Switch, 0, 0, {expression(kUInt, Reach::Any, 1)}};
    result.blocks.resize(2 + random_.below(3));
    for (Block& body : result.blocks) {
      body = block(scope);
      if (!chance(3)) body.push_back({S::Break, 0, 0, {constant(kInt, 1)}});
    }
    return result;
  }

  // Gotos between these blocks make loops with several entries.
  Statement labels(Scope scope) {
    scope.converged = false;
    Statement result{S::Labels, 0, next_label_};
    result.blocks.resize(2 + random_.below(4));
    next_label_ += result.blocks.size();
    const size_t first = scope.labels.size();
    for (size_t k = 0; k < result.blocks.size(); ++k) scope.labels.emplace_back(result.number + k, false);
    for (size_t k = 0; k < result.blocks.size(); ++k) {
      scope.labels[first + k].second = true;
      if (k > 0 || chance(2)) result.blocks[k] = block(scope);
      for (size_t count = 1 + random_.below(2); count > 0; --count) result.blocks[k].push_back(jump(scope));
    }
    return result;
  }

  Statement collective() {
    const size_t array = find(program_.arrays, [](const Array& a) { return a.space == Space::Local; });
    const bool exchange = array < program_.arrays.size() && (!features_.collectives || chance(2));
    const size_t target = find(program_.variables, [&](const Variable& v) {
      if (v.kind != Variable::Kind::Varying) return false;
      return exchange ? v.type == program_.arrays[array].type
                      : features_.collectives && (v.type == kUInt || v.type == kULong);
    });
    if (target == program_.variables.size()) return any_assignment();
    if (exchange) return {S::Exchange, target, array, {expression(kUInt, Reach::Any, 1)}, {}, true};
    const size_t number = random_.below(2 * std::size(kCollectives));
    return {S::Collective, target, number, {expression(program_.variables[target].type, Reach::Any, 1)}, {},
            true};
  }

  Statement statement(const Scope& scope) {
    const bool can_nest = --budget_ > 0 && scope.depth < kDeepestBlock;
    if (scope.converged && chance(4)) return collective();
    switch (random_.below(can_nest ? 20 : 12)) {
      case 0:
      case 1:
      case 2: return store(S::Store);
      case 3: return chance(3) ? store(S::AtomicAdd) : any_assignment();
      case 4:
      case 5: return jump(scope);
      case 12:
      case 13:
      case 14: return branch(S::If, scope);
      case 15:
      case 16:
      case 17: return branch(scope.loops == kDeepestLoops ? S::If : chance(3) ? S::DoWhile : S::For, scope);
      case 18: return cases(scope);
      case 19: return labels(scope);
      default: return any_assignment();
    }
  }

  // Ends the kernel by storing every variable, and an element of each array that the host cannot see.
  void observe() {
    std::vector<Expression> values;
    for (size_t index = 0; index < program_.variables.size(); ++index) {
      const Variable& variable = program_.variables[index];
      if (variable.kind != Variable::Kind::Argument) values.push_back({E::Variable, variable.type, index});
    }
    for (size_t index = 0; index < program_.arrays.size(); ++index) {
      if (program_.arrays[index].space < Space::Global) values.push_back(element(index, Reach::Any, 0));
    }
    size_t count = 0;
    for (const Expression& whole : values) {
      for (uint64_t k = 0; k < whole.type.width; ++k) {
        const Expression lane =
            whole.type.width == 1 ? whole : Expression{E::Swizzle, whole.type.lane(), 0, k, {whole}};
        const Expression place{E::Load, kULong, program_.arrays.size(), 0, {constant(kUInt, count++)}};
        program_.body.push_back({S::Store, 0, 0, {place, {E::Bits, kULong, 0, 0, {lane}}}});
      }
    }
    declare_array(Space::Global, kULong, count, false);
  }

  harness::Random random_;
  const Features& features_;
  Program program_{};
  std::vector<Type> types_;
  bool has_barriers_ = false;
  int budget_ = 0;
  size_t next_label_ = 0;
};

}  // namespace

Program generate(uint64_t seed, const Features& features) { return Generator(seed, features).run(); }

}  // namespace cruller::fuzz
