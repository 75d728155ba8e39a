"""Sphinx's settings for the site. publishing.py puts the lessons beside a copy of this file."""

project = html_title = "valuelab"
author = "the valuelab contributors"
extensions = ["myst_nb"]
html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": False, "show_toc_level": 2, "navbar_persistent": []}
html_context = {"default_mode": "auto"}  # light or dark, as the reader's system is
html_copy_source = html_show_copyright = html_use_index = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_update_mathjax = False  # it would write settings for MathJax 3, and nbclassic ships 2
suppress_warnings = ["myst.header"]  # an exercise's heading may skip a level

mathjax_path = "mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {
    "jax": ["input/TeX", "output/HTML-CSS"],
    "HTML-CSS": {
        "availableFonts": [],
        "preferredFont": None,
        "webFont": "STIX-Web",
        "imageFont": None,
        "scale": 90,
    },
    "messageStyle": "none",
    "showMathMenu": False,
}
