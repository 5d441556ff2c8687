/* The tables of PTX. To add an instruction, add its row, and a function to ferry_cuda/ptx.h if it needs one.
 *
 * A row names exactly the types that its C++ compiles for, since a program's unused functions may hold PTX
 * that no assembler ever saw. It calls CUDA's atomics with `<>`, so as not to get the program's own. */
#include "rewrite/ptx_instructions.h"

#include "base/text.h"

/* clang-format off */
static const ptx_type types[] = {
    {"b8", "unsigned char", 1}, {"b16", "unsigned short", 2}, {"b32", "unsigned", 4}, {"b64", "unsigned long long", 8},
    {"b128", "unsigned __int128", 16},
    {"u8", "unsigned char", 1}, {"u16", "unsigned short", 2}, {"u32", "unsigned", 4}, {"u64", "unsigned long long", 8},
    {"s8", "signed char", 1}, {"s16", "short", 2}, {"s32", "int", 4}, {"s64", "long long", 8},
    {"f32", "float", 4}, {"f64", "double", 8}, {"pred", "bool", 1},
    {"f16", "unsigned short", 2}, {"bf16", "unsigned short", 2}, {"f16x2", "unsigned", 4}, {"bf16x2", "unsigned", 4},
};

static const struct { const char *name, *in_cpp; } special_registers[] = {
    {"tid.x", "::threadIdx.x"}, {"tid.y", "::threadIdx.y"}, {"tid.z", "::threadIdx.z"},
    {"ntid.x", "::blockDim.x"}, {"ntid.y", "::blockDim.y"}, {"ntid.z", "::blockDim.z"},
    {"ctaid.x", "::blockIdx.x"}, {"ctaid.y", "::blockIdx.y"}, {"ctaid.z", "::blockIdx.z"},
    {"nctaid.x", "::gridDim.x"}, {"nctaid.y", "::gridDim.y"}, {"nctaid.z", "::gridDim.z"},
    {"WARP_SZ", "32"}, {"laneid", "::ferry_cuda_::lane()"},
    {"warpid", "::ferry_cuda_::thread_rank() / 32"}, {"nwarpid", "64"},
    {"smid", "::ferry_cuda_::ptx::multiprocessor()"}, {"nsmid", "::ferry_cuda_multiprocessors_()"},
    {"lanemask_eq", "1U << ::ferry_cuda_::lane()"},
    {"lanemask_ge", "~0U << ::ferry_cuda_::lane()"}, {"lanemask_lt", "~(~0U << ::ferry_cuda_::lane())"},
    {"lanemask_gt", "~1U << ::ferry_cuda_::lane()"}, {"lanemask_le", "~(~1U << ::ferry_cuda_::lane())"},
    {"clock", "::clock64()"}, {"clock_hi", "::clock64() >> 32"}, {"clock64", "::clock64()"},
    {"globaltimer", "::clock64()"}, {"globaltimer_lo", "::clock64()"}, {"globaltimer_hi", "::clock64() >> 32"},
    {"dynamic_smem_size", "::ferry_cuda_dynamic_shared_bytes_()"},
};

#define WORDS "b32 u32 s32 b64 u64 s64"
#define INTEGERS WORDS " b16 u16 s16"
#define ALL_INTEGERS INTEGERS " b8 u8 s8"
#define REALS "f32 f64"
#define DATA ALL_INTEGERS " " REALS " b128"
#define ROUNDING "rn rz rm rp ftz"
#define SCOPES "cta cluster gpu sys"
#define MEMORY "global shared local const weak relaxed acquire release acq_rel " SCOPES
#define ACCESS MEMORY " volatile mmio v2 v4 ca cg cs lu cv wb wt"

/* `red` is `atom` without the result. */
#define ATOMIC(operation, types, function) \
    {"atom " operation, types, "TmT", "::atomic" function "<>($1, $2)", MEMORY, .role = PTX_UPDATES}, \
    {"red " operation, types, "-mT", "::atomic" function "<>($1, $2)", MEMORY, .role = PTX_UPDATES}
#define BARRIER(name, types, operands, in_cpp) \
    {"bar " name, types, operands, in_cpp, "cta", .role = PTX_IS_BARRIER}, \
    {"barrier " name, types, operands, in_cpp, "cta aligned", .role = PTX_IS_BARRIER}
#define SHUFFLE(name, operands, mask, its_role) \
    {name, "b32", operands, "@shuffle(" mask ", $1, @source_$m($2, $3))", .one_of = "up down bfly idx", \
     .second_result = "@source_$m($2, $3) >= 0", .role = its_role}
#define VOTES(name, operands, mask, its_role) \
    {name " ballot", "b32", "T" operands, "::__ballot_sync(" mask ", $1)", .role = its_role}, \
    {name, "pred", "T" operands, "::__$m_sync(" mask ", $1)", .one_of = "all any uni", .role = its_role}

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const ptx_form ptx_forms[] = {
    /* Memory. */
    {"ld nc", DATA, "Tm", "@load($1)", ACCESS},
    {"ldu", DATA, "Tm", "@load($1)", ACCESS},
    {"ld", DATA, "Tm", "@load($1)", ACCESS, .role = PTX_LOADS},
    {"st", DATA, "-mT", "@store($1, $2)", ACCESS, .role = PTX_STORES},
    ATOMIC("add", "u32 s32 u64 " REALS, "Add"), ATOMIC("inc", "u32", "Inc"), ATOMIC("dec", "u32", "Dec"),
    ATOMIC("min", WORDS, "Min"), ATOMIC("max", WORDS, "Max"),
    ATOMIC("and", WORDS, "And"), ATOMIC("or", WORDS, "Or"), ATOMIC("xor", WORDS, "Xor"),
    {"atom exch", WORDS " b128", "TmT", "@exchange($1, $2)", MEMORY, .role = PTX_UPDATES},
    {"atom cas", INTEGERS " b128", "TmTT", "@compare_and_swap($1, $2, $3)", MEMORY, .role = PTX_UPDATES},
    {"membar cta", NULL, "-", "::__threadfence_block()", .role = PTX_FENCES},
    {"membar sys", NULL, "-", "::__threadfence_system()", .role = PTX_FENCES},
    {"fence sys", NULL, "-", "::__threadfence_system()", "sc acq_rel acquire release", .role = PTX_FENCES},
    {"membar", NULL, "-", "::__threadfence()", "gl", .role = PTX_FENCES},
    {"fence", NULL, "-", "::__threadfence()", "sc acq_rel acquire release " SCOPES, .role = PTX_FENCES},
    {"prefetch", NULL, "-g", "0", "global local L1 L2"},
    {"prefetchu", NULL, "-g", "0", "L1"},
    {"cp async shared global", NULL, "-mgu", "@copy($1, $2, $3, $3)", "ca cg", .role = PTX_STORES},
    {"cp async shared global", NULL, "-mguu", "@copy($1, $2, $3, $4)", "ca cg", .role = PTX_STORES},
    {"cp async", NULL, "-", "0", .one_of = "commit_group wait_all"},
    {"cp async wait_group", NULL, "-u", "0"},
    {"isspacep", NULL, "pL", "@is_$m((void *)$1)", .one_of = "global shared local"},
    {"cvta to shared", "u32 u64", "TL", "::__cvta_generic_to_shared((void *)$1)"},
    {"cvta shared", "u64", "TT", "(size_t)::__cvta_shared_to_generic($1)"},
    {"cvta", "u64", "TT", "$1", "to", "global local const"},

    /* Threads. */
    {"trap", NULL, "-", "::ferry_cuda_trap_()"},
    {"brkpt", NULL, "-", "::ferry_cuda_trap_()"},
    {"exit", NULL, "-", "::ferry_cuda_exit_thread_()"},
    {"nanosleep", "u32", "-T", "::__nanosleep($1)", .role = PTX_SLEEPS},
    BARRIER("sync", NULL, "-u", "::__syncthreads()"),
    BARRIER("sync", NULL, "-uu", "@barrier_of($2, __builtin_FILE(), __builtin_LINE())"),
    BARRIER("red popc", "u32", "Tup", "::__syncthreads_count($2)"),
    BARRIER("red and", "pred", "Tup", "::__syncthreads_and($2)"),
    BARRIER("red or", "pred", "Tup", "::__syncthreads_or($2)"),
    {"bar warp sync", NULL, "-u", "::__syncwarp($1)", .role = PTX_IS_BARRIER},
    {"activemask", "b32", "T", "::__activemask()", .role = PTX_CONVERGES},
    SHUFFLE("shfl sync", "TTuuu", "$4", PTX_COMPUTES), SHUFFLE("shfl", "TTuu", "0", PTX_CONVERGES),
    VOTES("vote sync", "pu", "$2", PTX_COMPUTES), VOTES("vote", "p", "0", PTX_CONVERGES),
    {"match any sync", "b32 b64", "uTu", "::__match_any_sync($2, $1)"},

    /* Moves, choices and conversions. */
    {"mov", DATA " pred", "TT", "$1"},
    {"selp", INTEGERS " " REALS, "TTTp", "$3 ? $1 : $2"},
    {"setp", INTEGERS " " REALS, "pTT", "@is_$m($1, $2)", "ftz", "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan",
     .second_result = "!@is_$m($1, $2)"},
    {"cvt", ALL_INTEGERS, "TU", "$1", .second_types = ALL_INTEGERS},
    {"cvt sat", ALL_INTEGERS, "TU", "@clamp<$T>($1)", .second_types = ALL_INTEGERS},
    {"cvt", ALL_INTEGERS, "TU", "::ferry_cuda_::saturate<$T>(@$m($1))", "ftz sat", "rni rzi rmi rpi", REALS},
    {"cvt", REALS, "TU", "@$m($1)", "ftz", "rni rzi rmi rpi", REALS},
    {"cvt", REALS, "TU", "::__ull2$T_$r($1)", ROUNDING, .second_types = "u64"},
    {"cvt", REALS, "TU", "::__ll2$T_$r($1)", ROUNDING, .second_types = ALL_INTEGERS},
    {"cvt", "f32", "TU", "::__double2float_$r($1)", ROUNDING, .second_types = "f64"},
    {"cvt", REALS, "TU", "$1", "ftz", .second_types = REALS},
    {"cvt sat", REALS, "TU", "::ferry_cuda_::within_unit($1)", "ftz", .second_types = REALS},
    {"cvt", "f16 bf16", "TU", "@$t::rounded($1, ::ferry_cuda_::round_mode::$r)", ROUNDING, .second_types = REALS},
    {"cvt", "f16x2 bf16x2", "TUU", "@$t::rounded($1, $2, ::ferry_cuda_::round_mode::$r)", "rn rz", .second_types = "f32"},
    {"cvt", REALS, "TU", "@$u::as_float($1)", "ftz", .second_types = "f16 bf16"},

    /* Integers. They are computed in 64 bits without a sign where they would overflow. */
    {"add cc", WORDS, "TTT", "@add_with_carry($1, $2, false, true)"},
    {"addc", WORDS, "TTT", "@add_with_carry($1, $2, @carry(), $c)", "cc"},
    {"sub cc", WORDS, "TTT", "@add_with_carry($1, ~$2, true, true)"},
    {"subc", WORDS, "TTT", "@add_with_carry($1, ~$2, @carry(), $c)", "cc"},
    {"mad cc", WORDS, "TTTT", "@add_with_carry(@product_$m($1, $2), $3, false, true)", .one_of = "lo hi"},
    {"madc", WORDS, "TTTT", "@add_with_carry(@product_$m($1, $2), $3, @carry(), $c)", "cc", "lo hi"},
    {"add", INTEGERS, "TLL", "$1 + $2"},
    {"sub", INTEGERS, "TLL", "$1 - $2"},
    {"neg", INTEGERS, "TL", "-$1"},
    {"abs", INTEGERS, "TT", "$1 < 0 ? 0ULL - $1 : $1"},
    {"mul", INTEGERS, "TTT", "@product_$m($1, $2)", .one_of = "lo hi"},
    {"mad", INTEGERS, "TTTL", "@product_$m($1, $2) + $3", .one_of = "lo hi"},
    {"mul wide", INTEGERS, "LTT", "1ULL * $1 * $2"},
    {"mad wide", INTEGERS, "LTTL", "1ULL * $1 * $2 + $3"},
    {"div", INTEGERS, "TTT", "$1 / $2"},
    {"rem", INTEGERS, "TTT", "$1 % $2"},
    {"min", INTEGERS, "TTT", "$1 < $2 ? $1 : $2"},
    {"max", INTEGERS, "TTT", "$1 > $2 ? $1 : $2"},

    /* Bits. */
    {"and", INTEGERS " pred", "TTT", "$1 & $2"},
    {"or", INTEGERS " pred", "TTT", "$1 | $2"},
    {"xor", INTEGERS " pred", "TTT", "$1 ^ $2"},
    {"not", "pred", "TT", "!$1"},
    {"not", INTEGERS, "TT", "~$1"},
    {"lop3", "b32", "TTTTT", "@by_truth_table($1, $2, $3, $4)"},
    {"shl", INTEGERS, "TLu", "$2 < 64 ? $1 << $2 : 0"},
    {"shr", INTEGERS, "TTu", "(__int128)$1 >> ($2 < 64 ? $2 : 64)"},
    {"shf wrap", "b32", "TTTT", "::__funnelshift_$m($1, $2, $3)", .one_of = "l r"},
    {"shf clamp", "b32", "TTTT", "::__funnelshift_$mc($1, $2, $3)", .one_of = "l r"},
    {"popc", "b32 b64", "uT", "::__popcll($1)"},
    {"clz", "b32 b64", "uT", "::__clzll($1) - 64 + 8 * sizeof($T)"},
    {"brev", "b32 b64", "TT", "::__brevll($1) >> (64 - 8 * sizeof($T))"},
    {"bfind", WORDS, "uT", "63 - ::__clzll($1 < 0 ? ~$1 : $1)"},
    {"bfe", WORDS, "TTuu", "@extract_bits($1, $2 & 255, $3 & 255)"},
    {"bfi", "b32 b64", "TTTuu", "@insert_bits($1, $2, $3 & 255, $4 & 255)"},
    {"prmt", "b32", "TTTT", "@permute_bytes($1, $2, $3)"},

    /* Reals. The approximate forms are more exact than a GPU's. */
    {"add", REALS, "TTT", "::__$fadd_$r($1, $2)", ROUNDING},
    {"sub", REALS, "TTT", "::__$fsub_$r($1, $2)", ROUNDING},
    {"mul", REALS, "TTT", "::__$fmul_$r($1, $2)", ROUNDING},
    {"fma", "f32", "TTTT", "::__fmaf_$r($1, $2, $3)", ROUNDING},
    {"mad", "f32", "TTTT", "::__fmaf_$r($1, $2, $3)", ROUNDING},
    {"fma", "f64", "TTTT", "::__fma_$r($1, $2, $3)", ROUNDING},
    {"mad", "f64", "TTTT", "::__fma_$r($1, $2, $3)", ROUNDING},
    {"div approx", "f32", "TTT", "::__fdividef($1, $2)", "ftz"},
    {"div", REALS, "TTT", "::__$fdiv_$r($1, $2)", ROUNDING " full"},
    {"rcp", REALS, "TT", "::__$frcp_$r($1)", ROUNDING " approx"},
    {"sqrt", REALS, "TT", "::__$fsqrt_$r($1)", ROUNDING " approx"},
    {"rsqrt approx", REALS, "TT", "1 / __builtin_sqrt($1)", "ftz"},
    {"ex2 approx", "f32", "TT", "__builtin_exp2($1)", "ftz"},
    {"lg2 approx", "f32", "TT", "__builtin_log2($1)", "ftz"},
    {"tanh approx", "f32", "TT", "__builtin_tanh($1)"},
    {"sin approx", "f32", "TT", "::ferry_cuda_::fast_sin($1)", "ftz"},
    {"cos approx", "f32", "TT", "::ferry_cuda_::fast_cos($1)", "ftz"},
    {"neg", REALS, "TT", "-$1", "ftz"},
    {"abs", REALS, "TT", "__builtin_fabs($1)", "ftz"},
    {"copysign", REALS, "TTT", "__builtin_copysign($2, $1)"},
    {"min", REALS, "TTT", "::ferry_cuda_::extreme($1, $2, false)", "ftz"},
    {"max", REALS, "TTT", "::ferry_cuda_::extreme($1, $2, true)", "ftz"},
    {NULL},
};
/* clang-format on */

const ptx_type *ptx_type_named(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_among(name, length, types[i].name))
            return &types[i];
    return NULL;
}

const ptx_type *ptx_bits_type(unsigned bytes)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].bytes == bytes)
            return &types[i];
    return NULL;
}

const char *ptx_special_register(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(special_registers); i++)
        if (is_among(name, length, special_registers[i].name))
            return special_registers[i].in_cpp;
    return NULL;
}
