"""Common errors: a pattern in "Kind: message", and what to say. The first that fits is taken.

A phrase may quote the pattern's groups by number, and `{arguments}` describes the case's inputs.
"""

PHRASES = [
    (
        r"^TypeError: (`\w+` should be a function.*)",
        "{0}",
    ),
    (
        r"broadcast together with shapes (\S+) (\S+)",
        "You combine arrays of the shapes {0} and {1}, and NumPy cannot pair their entries: "
        "counted from the right, the sizes must be equal or 1. Take one row at a time, or add an "
        "axis with [:, None] or keepdims=True. {arguments}",
    ),
    (
        r"could not broadcast input array from shape (\S+) into shape (\S+)",
        "You store values of the shape {0} in a place of the shape {1}. Check the axis that made "
        "them, and the size of the array that you fill. {arguments}",
    ),
    (
        r"non-broadcastable output operand with shape (\S+) .* shape (\S+)",
        "You add values of the shape {1} into an array of the shape {0}. Make the array that "
        "collects them as large as they are. {arguments}",
    ),
    (
        r"truth value of a (Series|DataFrame) is ambiguous",
        "A whole {0}, with a value for each row or column, stands where Python needs one True or "
        "False, as after `if`, `and` or `or`. To decide for each by itself, loop over them and "
        "test one at a time, or combine tests with & and |. Use .all() or .any() only if one "
        "decision is meant for them all.",
    ),
    (
        r"real number, not '(StandardScaler|MinMaxScaler|PCA)'",
        "You pass the {0} itself where numbers belong. Its fit gives back the same object: for "
        "the new values, use fit_transform.",
    ),
    (
        r"truth value of .* is ambiguous",
        "A whole array or column stands where Python needs one True or False: after `if`, `while`, "
        "`and`, `or` or `not`, or inside Python's own min or max. Test one entry at a time, or ask "
        "for .all(), .any() or len(...). To work entry by entry, use &, |, np.where or np.maximum.",
    ),
    (
        r"No axis named|^AxisError",
        "You name an axis that this value does not have. A single row or column has only axis 0, "
        "and a table has 0 and 1. {arguments}",
    ),
    (
        r"only integer scalar arrays can be converted|object cannot be interpreted as an integer",
        "An array or a fraction stands where one whole number is needed: in range(...), as a size, "
        "or as a position in a plain list. Use len(...) for a count, // or int(...) for a whole "
        "number, and np.array(...) to index with several positions. {arguments}",
    ),
    (
        r"Cannot cast ufunc '\w+' output from dtype\('float|Invalid value .* for dtype '?int",
        "You store fractions in an array or column of whole numbers. Make it one of floats first, "
        "with .astype(float).",
    ),
    (
        r"(?:destination|array) is read-only",
        "You write into an array that pandas only lends for reading. Take one of your own, with "
        ".to_numpy(copy=True).",
    ),
    (
        r"'(?:builtin_function_or_)?(?:method|function)' (?:object|and)|(?:and|"
        r"not) '(?:builtin_function_or_)?(?:method|function)'",
        "You use a function as if it were its result. Call it with round brackets, as in .sum().",
    ),
    (
        r"_parse_args|unsupported operand.*'rv_",
        "A SciPy distribution such as norm is no function of x. For densities, call its pdf, as in "
        "norm.pdf(x, mean, sd).",
    ),
    (
        r"'module' object is not callable",
        "You call a module as if it were a function. Call something in it, and mind the capitals: "
        "the class is labkit.KMeans.",
    ),
    (
        r"string indices must be integers",
        "You index a piece of text as if it were a row. A loop over a DataFrame gives its columns' "
        "names: for the rows, loop over one column, or over .iterrows().",
    ),
    (
        r"unsupported operand.*GroupBy|not supported between.*GroupBy",
        "You calculate with a groupby that has not been summed up. First say what to take of each "
        "group, such as .max() or .sum().",
    ),
    (
        r"unsupported operand type.*: 'str' and 'str'|resolved dtypes are not compatible",
        "You calculate with names, where you need the values that they stand for. Look those up "
        "first, as table[name] or table.loc[name, column]. {arguments}",
    ),
    (
        r"'(?:\w+\.)*(\w+)' object is not callable",
        "You put round brackets after a value of the type {0}, which is no function. Use [ ] to "
        "index, write .shape, .values, .T and .labels_ without brackets, put * between factors, "
        "and see that no variable has taken a function's name.",
    ),
    (
        r"'NoneType'",
        "You calculate with None. Look for a function that lacks its `return`, a call with "
        "inplace=True, or a name that starts as None and is used before it gets a value.",
    ),
    (
        r"^UnboundLocalError: .*variable '(\w+)'",
        "You use `{0}` before it has a value. Give it one on every path, before the loop or the "
        "`if`. If it is also the name of a function that you call, rename the variable.",
    ),
    (
        r"^ModuleNotFoundError: No module named '(.+?)'",
        "There is no module `{0}` here. Check its spelling, or do without it.",
    ),
    (
        r"^ImportError: cannot import name '(\w+)' from '(.+?)'",
        "`{1}` has nothing called `{0}`. Check the spelling and the capitals, and where it lives.",
    ),
    (
        r"(?:index|positional indexer) (-?\d+ )?is out.of.bounds|indexers are out-of|"
        r"index out of range",
        "You ask for a position that is not there. Positions run from 0 to the length minus 1: "
        "check each range, and that rows and columns are not swapped. If you remove items, the "
        "later ones move up. {arguments}",
    ),
    (
        r"too many indices|invalid index to scalar|'(?:numpy\.)?(?:int|float|"
        r"bool)\d*' object (?:is not subscriptable|does not support item)|Too many indexers",
        "You give more indices than the value has axes: a single number takes none, and a single "
        "row takes one. {arguments}",
    ),
    (
        r"boolean index did not match|Item wrong length|Unalignable boolean|"
        r"Boolean index has wrong",
        "You pick rows with a True/False test that was made for something of another length or "
        "index. Test the same rows that you pick from. {arguments}",
    ),
    (
        r"indices must be integers.* not tuple",
        "You index a plain list with [i, j]. Write [i][j], or make an array of it with np.array.",
    ),
    (
        r"indices must be integers.* not list",
        "You index a plain list with a list. Make an array of it first, with np.array.",
    ),
    (
        r"indices must be integers|only integers, slices|arrays used as indices must be|"
        r"non-integer key|iloc requires numeric|Location based indexing",
        "You use something that is not a whole number as a position. Turn a float into one with "
        "int(...) or .astype(int); names work only with a DataFrame's [ ] and .loc. {arguments}",
    ),
    (
        r"^InvalidIndexError",
        "You index a DataFrame as if it were an array. Use .iloc[rows, columns], or take "
        ".to_numpy() first.",
    ),
    (
        r"setting an array element with a sequence|must be real number, not|only (?:length-1|"
        r"size-1|0-dimensional) arrays can be converted|cannot convert the series to|"
        r"must be a string or a real number, not '(?:Ser|Dat)",
        "Several values stand where one number belongs, or rows of unequal length go into one "
        "array. Look for a missing sum, and use NumPy's functions, not math's, int or float, on "
        "whole arrays. {arguments}",
    ),
    (
        r"'(?:numpy\.)?(?:int|float|bool)\d*' object is not iterable|non-iterable .* object|"
        r"has no len\(\)|len\(\) of unsized|iteration over a 0-d",
        "You treat a single value as if it held several: in a loop, or in sum, min, max or len. To "
        "repeat n times, loop over range(n). {arguments}",
    ),
    (
        r"(?:too many|not enough) values to unpack",
        "The names on the left of = or after `for` are not as many as the values that they get. "
        "Print one item to see what it holds. For position and item, use enumerate. {arguments}",
    ),
    (
        r"unhashable type: '(?:\w+\.)*(\w+)'",
        "A value of the type {0} cannot go into a set or be a key. Use a single value, or "
        "tuple(row).",
    ),
    (
        r"unsupported operand.*'Categorical'|Categorical is not ordered|category cannot perform",
        "A column of categories has got into a calculation with numbers. Leave it out, or give it "
        "a branch of its own. If you have one, see that its test catches the dtype 'category', "
        "which is not object or str: ask pd.api.types.is_numeric_dtype(column).",
    ),
    (
        r"could not convert string to float: (.{1,30})|[Cc]annot perform .* with (?:string|"
        r"str) dtype|(?:dtype|type) '?(?:str|category)'? does not support|"
        r"Could not convert .* to numeric|'Categorical'|"
        r"Unordered Categoricals|not numeric|"
        r"non-numeric|holds? text",
        "Text or categories have got into a calculation with numbers. Leave such columns out first "
        "and keep the result, or treat them in a branch of their own. {arguments}",
    ),
    (
        r"ufunc '(?:bitwise_\w+|invert)' not supported|for [&|^]: |Cannot perform 'r?(?:and|or|"
        r"xor)_?'",
        "You use &, |, ~ or ^ on something that is not True or False. Put each comparison in "
        "brackets, as in (a > 0) & (b > 0), and write ** for a power.",
    ),
    (
        r"numpy boolean (?:subtract|negative)",
        "You subtract True and False values. Turn them into numbers first, with .astype(int).",
    ),
    (
        r"unsupported operand type.*'list'|can't multiply sequence|not supported between.*'list'"
        r"|can only concatenate list|bad operand type.*'list'",
        "You calculate with a plain list, which does not work entry by entry. Make an array of it, "
        "with np.array(...). To add an item to a list, use append.",
    ),
    (
        r"can only concatenate str|unsupported operand type.*'str'|"
        r"did not contain a loop with sign|not supported between.*'str'|"
        r"operation '\w+' not supported for dtype 'str|expected str inst",
        "You mix text with numbers. To join digits, turn each into text first, with str(...) or "
        ".astype(str). If the text is a column's name, which is what a loop over a DataFrame "
        "gives, look the column up: table[name]. {arguments}",
    ),
    (
        r"Invalid comparison between|(?:unsupported operand|not supported between).*'Time"
        r"|[Cc]annot (?:subtract|add) .*(?:Datetime|Timestamp)|integer-arrays with",
        "You compare or combine values of different kinds, such as a date or text with a number. "
        "Look at what each side holds. {arguments}",
    ),
    (
        r"(?:unsupported operand type.*|not supported between instances of) '(\S+)' and '(\S+)'",
        "You combine a value of the type {0} with one of the type {1}. One of them is not yet the "
        "number or array that you mean: take that out of it first.",
    ),
    (
        r"^ZeroDivisionError",
        "You divide by 0. Either what you divide by is never counted up, or it can really be 0, "
        "and then that case needs an `if` of its own before you divide.",
    ),
    (
        r"zero-size array|empty sequence|argument is empty|need at least one array|"
        r"pop from (?:an )?empty|^StopIteration|all NA values",
        "You take the smallest, largest or next of nothing. See why no item is left there, and "
        "deal with that case first.",
    ),
    (
        r"Expected (?:a )?2.?[Dd]|must be (?:a )?2-dimensional|two-dimensional",
        "A flat array stands where a table is needed. A single row becomes a table as [row] or "
        "X[[i]], and a single column as values[:, None]. {arguments}",
    ),
    (
        r"must be 1-dimensional|not 1-dimensional|must be 1-D|object too deep",
        "A table stands where a flat array is needed. Pass one column or one row; to draw rows at "
        "random, draw their numbers and index with those. {arguments}",
    ),
    (
        r"Cannot take a larger sample|Sample larger than|Population must be a sequence",
        "You cannot draw that sample: it is larger than what you draw from, or that is not a list. "
        "Draw row numbers, and check how many you ask for. {arguments}",
    ),
    (
        r"^NotFittedError",
        "You use the model before it is fitted. Call .fit(...) on the data first.",
    ),
    (
        r"(\S+?)(?:\.__init__)?\(\) got an unexpected keyword argument '(\w+)'",
        "`{0}` has no argument called `{1}`. Look up its arguments with ? after its name.",
    ),
    (
        r"(\S+)\(\) missing \d+ required (?:positional )?arguments?: (.*)",
        "Your call of `{0}` lacks {1}. Pass everything that it needs, in order. If it is a method, "
        "make the object first, with brackets after the class's name.",
    ),
    (
        r"^TypeError: (?!\w*(?:stack|concat))(\w+)\(\) (takes \d+ positional .* given)",
        "`{0}` {1}. Look up its arguments with ? after its name, and leave out what it does not "
        "take.",
    ),
    (
        r"(\S+?)(?:\.__init__)?\(\) (takes .* given|got multiple values for argument '\w+')",
        "`{0}` {1}. Look up its arguments with ? after its name, and give options by name. Several "
        "sizes or arrays go in one pair of brackets.",
    ),
    (
        r"\(\) (?:takes|missing)|expected .* arguments?, got",
        "One of your calls has more or fewer arguments than the function takes. Look them up with "
        "? after its name.",
    ),
    (
        r"Cannot interpret '.*' as a data type",
        "A shape goes in brackets of its own: np.zeros((rows, columns)).",
    ),
    (
        r"^InvalidParameterError: The '(\w+)' parameter of (\w+) must be (.*?)\. Got",
        "The `{0}` that you give to `{1}` must be {2}. Check what you pass, and in which place.",
    ),
    (
        r"inconsistent numbers of samples|Length of values|must be (?:of )?(?:the )?same length|"
        r"Length mismatch|Lengths must match|length must be|Shape of passed values|same number of|"
        r"must match exactly|same number of dimensions|not aligned|mismatch in its core|"
        r"cannot reshape|shape mismatch|identically-labeled|Operands are not aligned|features, but|"
        r"[Ll]ength of",
        "You put together two things whose sizes or labels do not match. Print the shape of each, "
        "and see that both are about the same rows. {arguments}",
    ),
    (
        r"changed size during iteration|list\.remove\(x\)|is not in list",
        "You change a collection while you loop over it, or look for an item that is not in it. "
        "Find what you want first, and change the collection after the loop.",
    ),
    (
        r"'tuple' object does not support item|'(\w+)' object is not subscriptable",
        "You use [ ] on something that cannot be indexed or changed that way. Make a list or an "
        "array of it first.",
    ),
    (
        r"^RecursionError",
        "Your function calls itself without end. If you meant a library's function of the same "
        "name, write the library's name before it.",
    ),
    (
        r"contains NaN|NaN to integer|non-finite|missing values",
        "NaN or infinity has got into your numbers. Look for a division by 0, a mean of no rows, "
        "or arithmetic between tables whose labels differ.",
    ),
    (
        r"Cannot subset columns with a tuple",
        "Several columns need two pairs of brackets: one to select, and one to make a list.",
    ),
]
