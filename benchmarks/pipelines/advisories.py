# CVE, product and fix version from vendors' own advisories. Model-written.
import re

VENDORS = ["www.mozilla.org", "httpd.apache.org", "curl.se"]
CVE = r"CVE-\d{4}-\d+"


def fixes(page):
    # An entry's fix is the last one stated above it.
    fixed = []
    for line in page.text.splitlines():
        if match := re.match(r"(?:# )?Fixed in:? (.+)", line):
            fixed = re.findall(r"([A-Z][A-Za-z ]+?) (\d[\d.]*)", match[1])
        elif match := re.match(rf"#+ .*?({CVE})", line):
            for product, fix in fixed:
                yield {"cve": match[1], "product": product, "fix": fix}
    if match := re.search(r"Upgrade (curl)[a-z ]* version (\d[\d.]*\d)", page.text):
        yield {"cve": re.search(CVE, page.title)[0], "product": match[1], "fix": match[2]}


pages = search([f"CVE-{year}" for year in (2023, 2024, 2025)], k=None)
pages = pages.filter(lambda s: s.host in VENDORS, "not one of these vendors' own pages")
rows = pages.dedupe().fetch().parse(fixes)
rows = rows.verify("{cve} is fixed in {product} {fix}")
rows = rows.filter(lambda r: r.verified, "not confirmed by the vendor's text")
rows = rows.filter(lambda r: r["cve"] >= "CVE-2023", "older than 2023")
show(rows.dedupe(by=["cve", "product", "fix"]))
