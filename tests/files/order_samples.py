"""Small files of trees and pairs, and what they hold."""

CLONES = """patient,clone,parent,genes
P1,c,b,"ATM, NF1"
P1,a,,TP53
P1,b,a,
P1,d,a,KRAS
P2,a,root,KRAS
P2,b,root,TP53
P2,c,b,KRAS
"""
LINEAGES = [
    {("TP53",), ("TP53", "ATM", "NF1"), ("TP53", "KRAS")},
    {("KRAS",), ("TP53",), ("TP53", "KRAS")},
]
TREEMHN = """Patient_ID,Tree_ID,Node_ID,Mutation_ID,Parent_ID
1,1,1,0,1
1,1,2,1,3
1,1,3,3,1
1,2,1,0,1
1,2,2,1,1
1,2,3,3,2
2,3,1,0,1
2,3,2,2,1
"""
SCITE = """digraph G {
node [color=deeppink4, style=filled, fontcolor=white];
TP53 -> HLA-A;
Root -> TP53;
TP53 -> KRAS_p.G12D;
node [color=lightgrey, style=filled, fontcolor=black];
TP53 -> s0;
HLA-A -> s0;
}
"""
CONIPHER = "### 2 trees\n# tree 1\n2\t1\n1\t3\n# tree 2\n2\t1\n2\t3\n"
MUTATIONS = """patientID,variantID,cluster,is.driver
P1,TP53,2,TRUE
P1,TP53,2,TRUE
P1,TTN,2,FALSE
P1,KRAS,1,TRUE
P1,NF1,3,TRUE
P1,ATM,9,TRUE
P2,NF1,1,TRUE
"""
PAIRS = 'patient,from,to,time\nP1,WT,B,1.5\nP1,B,"A, B",\nP2,A,A,0.25\n'
NEWICK = "((x:1,'y 2':2)90:0.5,(z:3,gone:1)90:4);\n"
TIPS = "Isolate,A,B\nz,1,0\nx,1,1\ny_2,0,1\nspare,0,0\n"
THETA = '"","V1","V2"\n"1",-1,0.5\n"2",2,-0.25\n'
RATES = "-3,1,2,0\n0.5,-4.5,0,4\n0,0,-5,5\n0,0.25,0,-0.25\n"
