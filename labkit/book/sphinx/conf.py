"""Sphinx's settings for the book."""

project = html_title = "Clustering with labkit"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.githubpages",
    "sphinx.ext.napoleon",
    "labkit.book.mathml",
    "labkit.book.search",
]
templates_path = ["templates"]

nb_execution_mode = "off"
nb_merge_streams = True
nb_output_stderr = "remove"  # a warning names files of the building machine
myst_enable_extensions = ["dollarmath", "amsmath", "strikethrough"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
myst_update_mathjax = False

default_role = "code"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True  # without it, labels_ loses its underscore
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
    "show_toc_level": 2,
    "search_bar_text": "Search the book",
}
html_context = {"default_mode": "auto"}
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = [(f"{name}.js", {"defer": "defer"}) for name in ["explorer", "reading", "search"]]
html_copy_source = False
html_domain_indices = html_use_index = False
